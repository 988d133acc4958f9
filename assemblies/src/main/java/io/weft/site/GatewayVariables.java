package io.weft.site;

import io.weft.ConfigException;
import io.weft.internal.net.NoProxyList;
import io.weft.spi.Descriptor;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The environment variables that stand for the settings of a gateway. */
record GatewayVariables(Map<String, String> environment) {
  static final List<String> NAMES =
      List.of(
          "WEFT_SSH",
          "https_proxy",
          "HTTPS_PROXY",
          "all_proxy",
          "ALL_PROXY",
          "no_proxy",
          "NO_PROXY");

  /** The proxy of a whole machine is never meant for that machine's own services. */
  private static final String LOOPBACK = "localhost 127.0.0.0/8 ::1";

  /** Returns a site with the settings that the variables add or replace, as its policy allows. */
  SiteConfig apply(SiteConfig site, SiteConfig policy, ComponentCatalog catalog)
      throws ConfigException {
    Map<String, Map<String, String>> written = site.allSettings();
    Map<String, Map<String, String>> settings = new HashMap<>(written);
    String sshHost = first("WEFT_SSH").orElse(null);
    if (sshHost != null) {
      checkSshHost(sshHost, policy, catalog);
      settings.merge("ssh", Map.of("host", sshHost), SiteConfig::override);
    }
    String proxy = first("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY").orElse(null);
    String direct = first("no_proxy", "NO_PROXY").orElse("");
    if (proxy != null && !direct.equals("*") && SiteConfig.gatewaysIn(settings).isEmpty()) {
      String driver = proxy.toLowerCase(Locale.ROOT).startsWith("socks") ? "socks" : "http-proxy";
      String inFile = written.getOrDefault(driver, Map.of()).getOrDefault(NoProxyList.SETTING, "");
      String all = String.join(" ", LOOPBACK, direct, inFile).strip();
      settings.merge(
          driver, Map.of("proxy", proxy, NoProxyList.SETTING, all), SiteConfig::override);
    }
    return site.withSettings(settings);
  }

  private static void checkSshHost(String host, SiteConfig policy, ComponentCatalog catalog)
      throws ConfigException {
    Optional<Descriptor> ssh = catalog.find("ssh");
    Optional<String> problem =
        ssh.isPresent()
            ? ParameterKind.SETTING.problem(ssh.get(), "host", host)
            : Optional.of(StackValidator.unknownComponent("ssh", catalog));
    if (problem.isEmpty()) {
      problem =
          new PolicyConflicts(policy, catalog)
              .settings("ssh", Map.of("host", host)).stream().findFirst();
    }
    if (problem.isPresent()) {
      throw new ConfigException("--ssh or WEFT_SSH: " + problem.get());
    }
  }

  private Optional<String> first(String... names) {
    return Stream.of(names)
        .map(name -> environment.getOrDefault(name, "").strip())
        .filter(value -> !value.isEmpty())
        .findFirst();
  }
}
