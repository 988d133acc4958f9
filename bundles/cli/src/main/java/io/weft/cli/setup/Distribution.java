package io.weft.cli.setup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.cli.jvm.CacheableJar;
import io.weft.cli.shell.Terminal;
import io.weft.internal.codec.Sha256;
import io.weft.internal.files.TemporaryFolder;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;

/** The Weft that is running, as something to install on another host. */
final class Distribution {
  private static final int BUILD_DIGEST_BYTES = 5;
  private static final int BUFFER_BYTES = 64 * 1024;

  /** What runs a copy's step on the other host. */
  interface Receiver {
    RemoteFacts receive(RemoteShell.Input archive) throws IOException, InterruptedException;
  }

  private final List<Path> classPath;

  Distribution(String classPath) {
    this.classPath =
        Stream.of(classPath.split(File.pathSeparator, -1))
            .map(entry -> Path.of(entry).toAbsolutePath())
            .filter(entry -> !CacheableJar.isCopy(entry))
            .toList();
  }

  static String version() {
    return String.valueOf(Distribution.class.getPackage().getImplementationVersion());
  }

  /** Returns what {@code uname -sm} prints here. */
  static String platform() throws IOException {
    try (InputStream out = new ProcessBuilder("uname", "-sm").start().getInputStream()) {
      return new String(out.readAllBytes(), UTF_8).strip();
    }
  }

  /** Returns a name that differs between two builds of one version. */
  String build() throws IOException {
    MessageDigest digest = Sha256.create();
    try (OutputStream sink = new DigestOutputStream(OutputStream.nullOutputStream(), digest)) {
      for (Path jar : classPath.stream().filter(Files::isRegularFile).toList()) {
        Files.copy(jar, sink);
      }
    }
    return version() + "-" + HexFormat.of().formatHex(digest.digest(), 0, BUILD_DIGEST_BYTES);
  }

  /**
   * Sends a copy as a compressed tar archive, or returns nothing if this Weft runs neither from an
   * unpacked archive nor from a checkout.
   *
   * @param withRuntime whether the other host can run this one's Java
   */
  Optional<RemoteFacts> copyTo(Receiver receiver, boolean withRuntime)
      throws IOException, InterruptedException {
    Path jar = classPath.getFirst();
    Path unpacked = jar.resolve("../..").normalize();
    if (Files.exists(unpacked.resolve("lib/class-path"))
        && Files.exists(unpacked.resolve("bin/weft"))) {
      return Optional.of(receiver.receive(out -> pack(unpacked, withRuntime, out)));
    }
    Path checkout = jar.resolve("../../..").normalize();
    if (!jar.startsWith(checkout.resolve(".weft"))) {
      return Optional.empty();
    }
    Path draft = Files.createTempDirectory(TemporaryFolder.path(), "weft-dist");
    try {
      Path tree = draft.resolve("weft");
      layOut(checkout, tree, withRuntime);
      return Optional.of(receiver.receive(out -> pack(tree, withRuntime, out)));
    } finally {
      new ProcessBuilder("rm", "-rf", draft.toString()).start().waitFor();
    }
  }

  private static void layOut(Path checkout, Path tree, boolean withRuntime)
      throws IOException, InterruptedException {
    Terminal.note("Packing Weft from the checkout in " + checkout);
    List<String> command = new ArrayList<>(List.of(checkout.resolve("scripts/dist").toString()));
    if (!withRuntime) {
      command.add("--any");
    }
    command.addAll(List.of("--folder", tree.toString()));
    if (new ProcessBuilder(command).inheritIO().redirectOutput(Redirect.DISCARD).start().waitFor()
        != 0) {
      throw new IOException(command.getFirst() + " failed, so there is nothing to install");
    }
  }

  /** Names each entry, since the folder may also hold an AOT cache, or a grid and its keys. */
  private static void pack(Path tree, boolean withRuntime, OutputStream out) throws IOException {
    List<String> command = new ArrayList<>(List.of("tar", "-chf", "-"));
    Stream.of("bin", "lib", "libexec", "share", "licenses", "LICENSE", "sbom.cdx.json", "runtime")
        .filter(
            name -> Files.exists(tree.resolve(name)) && (withRuntime || !name.equals("runtime")))
        .forEach(command::add);
    ProcessBuilder builder = new ProcessBuilder(command).directory(tree.toFile());
    builder.environment().put("COPYFILE_DISABLE", "1"); // macOS would add its attributes as files.
    Process tar = builder.redirectError(Redirect.INHERIT).start();
    try (InputStream archive = tar.getInputStream()) {
      GZIPOutputStream gzip = new FastGzip(out);
      archive.transferTo(gzip);
      // Without its trailer the other host rejects the archive.
      if (tar.onExit().join().exitValue() != 0) {
        throw new IOException("tar cannot read all of " + tree);
      }
      gzip.finish();
    } finally {
      tar.destroy();
    }
  }

  private static final class FastGzip extends GZIPOutputStream {
    FastGzip(OutputStream out) throws IOException {
      super(out, BUFFER_BYTES);
      def.setLevel(Deflater.BEST_SPEED);
    }
  }
}
