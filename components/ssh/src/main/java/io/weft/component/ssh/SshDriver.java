package io.weft.component.ssh;

import io.weft.ConfigException;
import io.weft.spi.Attribute;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Host;
import io.weft.spi.Link;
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
                  SshOptions::valid));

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
    SshLogin login = host.keep(SshLogin.class, () -> new SshLogin(command(host.settings())));

    return TunnelLink.open(login.await(), address);
  }

  private static SshCommand command(Values settings) throws ConfigException {
    String host =
        settings
            .find("host")
            .orElseThrow(() -> new ConfigException("ssh needs a host: give --ssh HOST"));
    return new SshCommand(host, settings.find("options").map(SshOptions::split).orElse(List.of()));
  }
}
