package io.weft.component.ssh;

import io.weft.ConfigException;
import io.weft.internal.ssh.SshCommand;
import io.weft.internal.ssh.SshLogin;
import io.weft.internal.ssh.SshOptions;
import io.weft.spi.Attribute;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Quantities;
import io.weft.spi.Trait;
import io.weft.spi.Values;
import io.weft.support.dial.GatewayDriver;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The {@code ssh} driver: dials through SSH port forwarding on a host that the user can log in to.
 */
final class SshDriver extends GatewayDriver {
  private static final Descriptor DESCRIPTOR =
      Descriptor.of(SPI_VERSION, Descriptor.Kind.DRIVER, "ssh", "Dials through an SSH login.")
          .withTraits(Trait.NEEDS_ENCRYPTION)
          .withSetting(
              Attribute.of(
                  "host",
                  "Where to log in.",
                  "what ssh takes as its destination, such as me@login, with no leading -",
                  SshCommand::isHost))
          .withSetting(
              Attribute.of(
                  "options",
                  "More options for ssh.",
                  "options of ssh such as -p 2222 -i 'my key', with closed quotes and none of "
                      + SshOptions.RESERVED_FLAGS,
                  SshOptions::valid))
          .withSetting(
              Attribute.duration(
                      "linger", "How long a login stays open after its last user.", "5s", "1d")
                  .withDefault(SshCommand.DEFAULT_LINGER.toSeconds() + "s"));

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Optional<String> whyUnavailable() {
    String path = System.getenv().getOrDefault("PATH", "");
    boolean found =
        Stream.of(path.split(File.pathSeparator))
            .map(folder -> new File(folder, SshCommand.PROGRAM))
            .anyMatch(file -> file.isFile() && file.canExecute());
    return found
        ? Optional.empty()
        : Optional.of("there is no ssh on the PATH: install the OpenSSH client");
  }

  /**
   * Ignores the deadline: the login has its own timeout, and ssh connects during the first read.
   */
  @Override
  public Link dial(Host host, InetSocketAddress address, Deadline deadline) throws IOException {
    return login(host).dial(address);
  }

  @Override
  public void forgetRefusal(Host host) throws IOException {
    if (host.settings().find("host").isPresent()) {
      login(host).forgetRefusal();
    }
  }

  private static SshLogin login(Host host) throws IOException {
    return host.keep(SshLogin.class, () -> new SshLogin(command(host.settings())));
  }

  private static SshCommand command(Values settings) throws ConfigException {
    String host =
        settings
            .find("host")
            .orElseThrow(() -> new ConfigException("ssh needs a host: give --ssh HOST"));
    return new SshCommand(
        host,
        settings.find("options").map(SshOptions::split).orElse(List.of()),
        Quantities.duration(settings.text("linger")));
  }
}
