package io.weft.it.channels;

import io.weft.it.ShippedContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;

/** The contract, with every node behind a login of its own to one real server. */
class TlsSshContractTest extends ShippedContract {
  private Sshd login;

  @Override
  protected String assembly() {
    return "tls/ssh";
  }

  @Override
  protected Optional<Path> siteFile() throws IOException {
    Path folder = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "ssh");
    try {
      login = new Sshd(folder, "login").start();
    } catch (Exception e) {
      throw new IOException(e);
    }
    String site = "<site>" + login.settings() + "</site>";
    return Optional.of(Files.writeString(folder.resolve("site.xml"), site));
  }

  @AfterAll
  void stopServer() {
    login.close();
  }
}
