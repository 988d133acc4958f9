package io.weft.cli;

import io.weft.Access;
import io.weft.ConfigException;
import io.weft.cli.exec.ExecServer;
import io.weft.cli.forward.ServiceTarget;
import io.weft.cli.forward.SocketAddresses;
import io.weft.internal.text.Text;
import io.weft.site.AgentService;
import io.weft.site.SiteFileText;
import io.weft.spi.Quantities;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Parses the values of the elements in a site file's {@code <agent>}. */
final class AgentElements {
  /** One service. An edit that leaves it equal does not disturb it. */
  sealed interface Element {
    /** Says what it occupies, which no other element may. */
    String place();
  }

  record Expose(String service, SocketAddress target, Optional<Duration> patience)
      implements Element {
    @Override
    public String place() {
      return "the service " + service;
    }
  }

  record Forward(
      SocketAddress listen, ServiceTarget target, Optional<Duration> patience, boolean shared)
      implements Element {
    @Override
    public String place() {
      return listenerPlace(listen, "a forward to " + target);
    }
  }

  record Proxy(SocketAddress listen, boolean shared) implements Element {
    @Override
    public String place() {
      return listenerPlace(listen, "a proxy");
    }
  }

  record Receive(Path folder, boolean overwrite) implements Element {
    @Override
    public String place() {
      return "<receive>";
    }
  }

  /** The owners are kept as text, which can be compared. */
  record Exec(String owners) implements Element {
    Access.Exec access() {
      return ExecServer.access(owners);
    }

    @Override
    public String place() {
      return "<exec>";
    }
  }

  private AgentElements() {}

  private static String listenerPlace(SocketAddress address, String what) {
    return address instanceof InetSocketAddress tcp && tcp.getPort() == 0
        ? what + " on a free port"
        : "the address " + SocketAddresses.text(address);
  }

  /**
   * Returns the elements in their order, each with its file and line.
   *
   * @throws ConfigException with one line for each error
   */
  static Map<Element, String> read(SiteFileText text, Map<String, String> environment)
      throws ConfigException {
    Map<Element, String> elements = new LinkedHashMap<>();
    Map<String, String> places = new HashMap<>();
    List<String> errors = new ArrayList<>();
    for (AgentService service : text.agentServices(environment)) {
      try {
        Element element = parse(service);
        String first = places.putIfAbsent(element.place(), service.origin());
        if (first != null) {
          throw new IllegalArgumentException(
              element.place() + " is given twice, first at " + first);
        }
        elements.put(element, service.origin());
      } catch (IllegalArgumentException e) {
        errors.add(Text.printable(service.origin() + ": " + Text.reason(e)));
      }
    }
    if (!errors.isEmpty()) {
      throw new ConfigException(String.join("\n", errors));
    }
    return elements;
  }

  private static Element parse(AgentService given) {
    return switch (given.kind()) {
      case EXPOSE ->
          new Expose(
              ServiceTarget.checkOffered(given.get("service")),
              absolute(SocketAddresses.toDial(given.get("to"))),
              patience(given));
      case FORWARD ->
          new Forward(
              listen(given),
              ServiceTarget.parse(given.get("to")),
              patience(given),
              given.isSet("shared"));
      case PROXY -> new Proxy(listen(given), given.isSet("shared"));
      case RECEIVE -> new Receive(absolute(Path.of(given.get("dir"))), given.isSet("overwrite"));
      case EXEC -> {
        Exec exec = new Exec(given.get("from"));
        var _ = exec.access();
        yield exec;
      }
    };
  }

  private static SocketAddress listen(AgentService given) {
    return absolute(SocketAddresses.toListen(given.get("listen")));
  }

  private static Optional<Duration> patience(AgentService given) {
    return Optional.of(given.get("wait")).filter(text -> !text.isEmpty()).map(Quantities::duration);
  }

  private static SocketAddress absolute(SocketAddress address) {
    if (address instanceof UnixDomainSocketAddress unix) {
      absolute(unix.getPath());
    }
    return address;
  }

  private static Path absolute(Path path) {
    if (!path.isAbsolute()) {
      throw new IllegalArgumentException(
          "bad path \"%s\": expected an absolute one, as in ${HOME}/%s"
              .formatted(path, path.toString().replaceFirst("^[~.]/", "")));
    }
    return path;
  }
}
