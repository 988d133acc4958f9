package io.weft.cli.setup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.ConfigException;
import io.weft.Engine;
import io.weft.NodeBuilder;
import io.weft.authority.PrivateFiles;
import io.weft.internal.ssh.SshCommand;
import io.weft.internal.ssh.SshOptions;
import io.weft.site.ComponentCatalog;
import io.weft.site.SiteFiles;
import io.weft.spi.Descriptor;
import io.weft.spi.Quantities;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The default ticket and site file of this machine. Those that the user wrote are never changed.
 */
final class DefaultFiles {
  private static final String SITE_START =
      "<!-- Written by \"weft init\", which leaves this file alone once you have edited it. -->\n"
          + "<site>\n  <settings> <ssh host=\"";
  private static final String SITE_END = "\"/> </settings>\n</site>\n";
  private static final Pattern UNEDITED =
      Pattern.compile(Pattern.quote(SITE_START) + "[^\"]*" + Pattern.quote(SITE_END));
  private static final long MAX_BYTES = 1 << 20;

  private final Map<String, String> environment;
  private final ComponentCatalog catalog;
  private final Path folder;

  DefaultFiles(Map<String, String> variables, Engine engine) throws ConfigException {
    environment = new HashMap<>(variables);
    environment.keySet().removeAll(List.of("WEFT_TICKET", "WEFT_SITE_FILE", "WEFT_SSH"));
    catalog =
        new Catalog(
            engine.inventory().components().stream().map(Engine.Installed::descriptor).toList());
    folder = new NodeBuilder(environment).config().configFolder().toAbsolutePath();
  }

  private record Catalog(List<Descriptor> descriptors) implements ComponentCatalog {
    @Override
    public Optional<Descriptor> find(String component) {
      return descriptors.stream().filter(each -> each.name().equals(component)).findFirst();
    }

    @Override
    public List<String> names() {
      return descriptors.stream().map(Descriptor::name).toList();
    }
  }

  Path folder() {
    return folder;
  }

  Path ticket() {
    return folder.resolve("ticket");
  }

  Path siteFile() {
    return folder.resolve("site.xml");
  }

  /** Returns the login that a node would make with {@code --ssh HOST}, if the policy allows it. */
  SshCommand login(String host) throws ConfigException {
    Map<String, String> settings = settings(new NodeBuilder(environment).ssh(host));
    return new SshCommand(
        host,
        SshOptions.split(settings.getOrDefault("options", "")),
        Optional.ofNullable(settings.get("linger"))
            .map(Quantities::duration)
            .orElse(SshCommand.DEFAULT_LINGER));
  }

  private Map<String, String> settings(NodeBuilder options) throws ConfigException {
    return SiteFiles.of(options.config(), catalog).site().settings("ssh");
  }

  /** Returns the SSH host of the present site file. */
  Optional<String> host() throws ConfigException {
    return Optional.ofNullable(settings(new NodeBuilder(environment)).get("host"));
  }

  /** Says what to do if a file of the user's is in the way. */
  void check(String host, PersonalGrid grid) throws IOException {
    if (Files.exists(ticket(), NOFOLLOW_LINKS)
        && !(isPlainFile(ticket())
            && grid.wrote(PersonalGrid.digest(Files.readAllBytes(ticket()))))) {
      throw new ConfigException(
          "%s is a ticket that this set-up did not write, and stays as it is. Move it away, give it to commands with --ticket, and run this again"
              .formatted(ticket()));
    }
    if (hasUsersSiteFile() && !host().equals(Optional.of(host))) {
      throw new ConfigException(
          "%s is your own file, and stays as it is. Put <ssh host=\"%s\"/> in its <settings>, and run this again"
              .formatted(siteFile(), escape(host)));
    }
  }

  private boolean hasUsersSiteFile() throws IOException {
    return Files.exists(siteFile(), NOFOLLOW_LINKS)
        && !(isPlainFile(siteFile())
            && UNEDITED.matcher(Files.readString(siteFile(), ISO_8859_1)).matches());
  }

  private static boolean isPlainFile(Path file) throws IOException {
    return Files.isRegularFile(file, NOFOLLOW_LINKS) && Files.size(file) < MAX_BYTES;
  }

  void write(String host, PersonalGrid grid, String ticketText) throws IOException {
    check(host, grid); // The set-up can take minutes.
    if (!hasUsersSiteFile()) {
      PrivateFiles.replace(siteFile(), SITE_START + escape(host) + SITE_END);
    }
    PrivateFiles.replace(ticket(), ticketText);
  }

  private static String escape(String host) {
    return host.replace("&", "&amp;").replace("<", "&lt;").replace("\"", "&quot;");
  }
}
