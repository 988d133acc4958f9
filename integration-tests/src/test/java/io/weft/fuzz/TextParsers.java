package io.weft.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.NodeName;
import io.weft.mpi.coll.TuneProbe;
import io.weft.site.SiteProbe;
import io.weft.spi.Assembly;
import io.weft.spi.Descriptor;
import io.weft.spi.Quantities;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.List;
import java.util.stream.Stream;

/** Assemblies, site files, and the smaller things that people write. */
final class TextParsers {
  private static final String SITE =
      """
      <?xml version="1.0" encoding="UTF-8"?>
      <site version="1">
        <settings><tcp ports="10-20"/><socks proxy="u:p@gate:1080" direct="10.0.0.0/8"/>
          <ssh host="me@login" options="-i ${HOME}/key"/><resume patience="9s"/></settings>
        <bootstrap><tls/><socks/></bootstrap>
        <assembly name="bulk"><zstd level="3"/><parallel lanes="8"/><tls/><tcp/></assembly>
        <rule peer="*.lyon a" service="f*" use="bulk shm:size=64k auto"/>
        <rule channel="control" if-exists="/" use="tls/tcp"/>
        <allow service="*" peer="?*"/><!-- remark --><collectives tune="@ring"/>
        <forbid component="relay"/><require encryption="true"/><limit peer="*" service="a b"/>
      </site>
      """;

  private TextParsers() {}

  static List<Parser> all() {
    List<Descriptor> components =
        Stream.of(
                "tcp.TcpDriver",
                "tls.TlsFilter",
                "shm.ShmDriver",
                "relay.RelayDriver",
                "socks.SocksDriver",
                "httpproxy.HttpProxyDriver",
                "ssh.SshDriver",
                "zstd.ZstdFilter",
                "mux.MuxComposite",
                "resume.ResumeComposite",
                "parallel.ParallelComposite")
            .map(type -> Hidden.component(type).descriptor())
            .toList();
    Hidden.Call manifest = Hidden.method("launcher.ManifestHeaders", "read", InputStream.class);
    return List.of(
        new Parser("site", SITE.getBytes(UTF_8), new SiteProbe(components)::read),
        Parser.ofText(
            "assembly",
            "zstd:level=3/parallel:lanes=8,a=b/tls/tcp",
            text -> assertEquals(Assembly.parse(text), Assembly.parse(Assembly.parse(text) + ""))),
        Parser.ofText(
            "name",
            "Solver.lyon.weft",
            text -> assertEquals(NodeName.parse(text), NodeName.parse(NodeName.parse(text) + ""))),
        Parser.ofText("size", "1.5 MiB", text -> assertTrue(Quantities.size(text) >= 0)),
        Parser.ofText("time", "30s", text -> assertFalse(Quantities.duration(text).isNegative())),
        text("target", "cli.forward.ServiceTarget", "parse", "a.lyon:web"),
        text("grpc", "grpc.ServiceAddress", "parse", "weft:///a.lyon/web"),
        text("corbaloc", "corba.GridProfile", "parse", "iiop:1.2@a.lyon.weft:2809"),
        text("arguments", "cli.jvm.ArgumentFile", "split", "-cp \"a\\\n b\" # remark\n"),
        Parser.ofText("tune", "allreduce:0-4k:[2-8]:inf:@ring#@tree", TuneProbe::read),
        new Parser(
            "manifest",
            Parser.bytes("Weft-Component: t\r\n cp\r\n\r\n"),
            input -> manifest.with(new ByteArrayInputStream(input))));
  }

  private static Parser text(String name, String type, String method, String seed) {
    return Parser.ofText(name, seed, Hidden.method(type, method, String.class)::with);
  }
}
