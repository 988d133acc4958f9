package io.weft.it.channels;

import io.weft.it.ShippedContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;

/** The contract, with every node behind one real proxy. */
abstract class ProxyContract extends ShippedContract {
  private final LoopbackProxy.Kind kind;
  private final String assembly;
  private LoopbackProxy proxy;

  ProxyContract(LoopbackProxy.Kind kind, String assembly) {
    this.kind = kind;
    this.assembly = assembly;
  }

  @Override
  protected String assembly() {
    return assembly;
  }

  @Override
  protected Optional<Path> siteFile() throws IOException {
    Path folder = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "proxy");
    proxy = LoopbackProxy.open(kind, folder);
    String site = "<site>" + proxy.settings("") + "</site>";
    return Optional.of(Files.writeString(folder.resolve("site.xml"), site));
  }

  @AfterAll
  void stopProxy() {
    proxy.close();
  }
}
