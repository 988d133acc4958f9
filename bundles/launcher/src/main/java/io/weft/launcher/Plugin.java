package io.weft.launcher;

import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.Version;
import org.osgi.framework.wiring.FrameworkWiring;

/**
 * One jar of the plug-in folder, and the bundle installed from it. The lock of its {@link
 * PluginFolder} guards it.
 */
final class Plugin {
  private static final Log LOG = Log.sanitizing("io.weft.launcher");
  private final Path file;
  private @Nullable Bundle bundle;
  private @Nullable String problem;

  Plugin(Path file) {
    this.file = file;
  }

  /** Returns why it does not work, or null if it does. */
  @Nullable String problem() {
    return problem == null ? null : "plug-in " + file + " " + problem;
  }

  /** Installs a copy, unless there is one, so that the file can be overwritten at any time. */
  void install(BundleContext context) {
    problem = null;
    if (bundle != null && bundle.getState() != Bundle.UNINSTALLED) {
      return;
    }
    bundle = null;
    try {
      problem = whyNotInstallable(context);
      if (problem == null) {
        try (InputStream in = Files.newInputStream(file)) {
          bundle = context.installBundle(file.toString(), in);
        }
      }
    } catch (ZipException e) {
      problem = "is not a complete jar (" + Text.reason(e) + "): finish the copy or replace it";
    } catch (IOException | BundleException | RuntimeException e) {
      String cause = e.getCause() == null ? "" : " (" + Text.reason(e.getCause()) + ")";
      problem = "cannot be installed: " + Text.reason(e) + cause;
    }
  }

  private @Nullable String whyNotInstallable(BundleContext context) throws IOException {
    if (!Files.isRegularFile(file)) {
      return "is not a regular file, nor a link to one";
    }
    ManifestHeaders headers = ManifestHeaders.of(file.toFile());
    String name = headers.symbolicName();
    if (name.isEmpty()) {
      return "is not an OSGi bundle: its manifest needs a Bundle-SymbolicName header";
    }
    Version version = Version.parseVersion(headers.get(Constants.BUNDLE_VERSION));
    for (Bundle other : context.getBundles()) {
      if (name.equals(other.getSymbolicName()) && version.equals(other.getVersion())) {
        return "is %s %s, which is already installed from %s: remove one of them"
            .formatted(name, version, other.getLocation().replace("reference:file:", ""));
      }
    }
    return null;
  }

  /**
   * Resolves the bundle, and starts it unless it is a component, which the runtime starts when it
   * needs it. One that does not resolve is uninstalled, so that it hides no working component.
   */
  void activate(FrameworkWiring wiring) {
    Bundle installed = bundle;
    if (installed == null) {
      return;
    }
    if (!wiring.resolveBundles(List.of(installed))) {
      problem = BundleDiagnostics.unresolved(installed, wiring);
      uninstall();
    } else if (installed.getHeaders("").get("Weft-Component") == null
        && installed.getHeaders("").get(Constants.FRAGMENT_HOST) == null) {
      try {
        installed.start(Bundle.START_TRANSIENT);
      } catch (BundleException e) {
        problem = BundleDiagnostics.of(e);
      }
    }
  }

  /** Uninstalls the bundle and returns it, or null if there was none. */
  @Nullable Bundle uninstall() {
    Bundle installed = bundle;
    bundle = null;
    try {
      if (installed != null) {
        installed.uninstall();
      }
    } catch (BundleException | IllegalStateException e) {
      LOG.warn("could not uninstall the plug-in " + file + ": " + Text.reason(e));
    }
    return installed;
  }
}
