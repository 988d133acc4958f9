package io.weft.runtime.local;

import io.weft.Access;
import io.weft.ConfigException;
import io.weft.NodeName;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.site.AccessControl;
import io.weft.site.Caller;
import io.weft.site.ComponentCatalog;
import io.weft.site.SiteConfig;
import io.weft.site.SiteFiles;
import io.weft.site.StackPolicy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The site configuration and policy in force, which are replaced when their files are reloaded. */
public final class SiteRules {
  private static final Log LOG = Log.named("io.weft");

  /** The facts on which a connection was admitted, to judge it again when the rules change. */
  public record Admitted(String ownOwner, Caller caller, Access access) {}

  private final SiteFiles files;
  private final NodeName self;
  private final ComponentCatalog catalog;
  private final AccessControl accessControl;
  private volatile SiteConfig site;
  private volatile StackPolicy policy;

  SiteRules(SiteFiles files, NodeName self, ComponentCatalog catalog, AccessControl accessControl) {
    this.accessControl = accessControl;
    this.files = files;
    this.self = self;
    this.catalog = catalog;
    site = files.site();
    policy = new StackPolicy(site, self, catalog);
  }

  SiteConfig site() {
    return site;
  }

  StackPolicy policy() {
    return policy;
  }

  public Optional<String> whyRefused(Admitted facts, String service) {
    return accessControl.whyRefused(
        site, facts.ownOwner(), facts.caller(), service, facts.access());
  }

  public void checkEdits(Function<byte[], Optional<String>> check) {
    files.checkEdits(check);
  }

  /** As {@link SiteFiles#settingsInForce}, for the caller of {@link #reload}. */
  public boolean settingsInForce() throws ConfigException {
    return files.settingsInForce();
  }

  /** Reads the files that have changed, and returns whether there were any. */
  public boolean reload() {
    List<Path> reloaded = new ArrayList<>();
    try {
      reloaded.addAll(files.refresh(LOG::warn));
    } catch (RuntimeException e) {
      LOG.error("cannot reload the site files", e);
    }
    if (!reloaded.isEmpty()) {
      site = files.site();
      policy = new StackPolicy(site, self, catalog);
      reloaded.forEach(file -> LOG.info(Text.printable(self + " has reloaded " + file)));
    }
    return !reloaded.isEmpty();
  }
}
