package io.weft.launcher;

import io.weft.ConfigException;
import io.weft.Engine;
import io.weft.Grid;
import io.weft.authority.Derivation;
import io.weft.authority.KeyType;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Launcher;
import io.weft.trust.Ticket;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Linker;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.time.Duration;
import java.time.zone.ZoneRulesProvider;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLContext;

/** Runs one embedded Felix for each plug-in folder, and stops it when its last lease is closed. */
public final class FelixLauncher implements Launcher {
  /** Static because each {@code ServiceLoader} makes its own launcher. Guarded by itself. */
  private static final Map<Path, RunningFramework> RUNNING = new HashMap<>();

  /** Makes a launcher. All of them share the same frameworks. */
  public FelixLauncher() {}

  @Override
  public Lease launch(Path plugins) throws IOException {
    RunningFramework shared = acquire(plugins.toAbsolutePath());
    JdkWarmUp.startOnce();
    try {
      return new SharedLease(shared, shared.framework.awaitEngine(), new AtomicBoolean());
    } catch (IOException | RuntimeException e) {
      release(shared);
      throw e;
    }
  }

  @Override
  public Grid startGrid() throws IOException {
    return LocalGrid.start(KeyType.P256);
  }

  @Override
  public Grid startJobGrid() throws IOException {
    Threads.startDaemon("weft-warm-up", JdkWarmUp::loadTls);
    return LocalGrid.start(KeyType.ED25519);
  }

  @Override
  public String deriveTicket(String ticketOrPath, String names, Duration lifetime)
      throws IOException {
    return Derivation.derive(Ticket.load(ticketOrPath), names, lifetime).encode();
  }

  /**
   * Removes now what the running frameworks would remove as they stop, for a process that may end
   * with no shutdown hook. Installed bundles go on working; plug-in folders are no longer watched.
   */
  public static void removeTemporaryFolders() {
    synchronized (RUNNING) {
      RUNNING.values().forEach(shared -> shared.framework.removeFolder());
    }
  }

  private static RunningFramework acquire(Path plugins) {
    Path key = plugins.normalize();
    synchronized (RUNNING) {
      RunningFramework shared = RUNNING.get(key);
      if (shared == null) {
        shared = new RunningFramework(FrameworkThread.start(plugins));
        RUNNING.put(key, shared);
      }
      shared.leases++;
      return shared;
    }
  }

  private static void release(RunningFramework shared) {
    synchronized (RUNNING) {
      if (--shared.leases > 0) {
        return;
      }
      RUNNING.values().remove(shared);
    }
    shared.framework.stop();
  }

  private static final class RunningFramework {
    final FrameworkThread framework;
    int leases; // guarded by RUNNING

    RunningFramework(FrameworkThread framework) {
      this.framework = framework;
    }
  }

  private record SharedLease(RunningFramework shared, Engine engine, AtomicBoolean closed)
      implements Lease {
    @Override
    public <T> List<T> services(Class<T> type) {
      return shared.framework.services(type);
    }

    @Override
    public void close() {
      if (!closed.getAndSet(true)) {
        release(shared);
      }
    }
  }

  /**
   * Initialises the JDK's elliptic-curve tables in the background while Felix starts. A node's
   * first TLS handshake would otherwise spend longer on that than Felix takes. It also loads the
   * time zones and the C library's symbols: the JDK tries those once, and a shortage of descriptors
   * at a component's first use would lose them for good.
   */
  private static final class JdkWarmUp implements Runnable {
    private static final AtomicBoolean STARTED = new AtomicBoolean();

    static void startOnce() {
      if (!STARTED.getAndSet(true)) {
        Thread.ofPlatform().daemon().name("weft-warm-up").start(new JdkWarmUp());
      }
    }

    @Override
    public void run() {
      var _ = ZoneRulesProvider.getAvailableZoneIds();
      var _ = Linker.nativeLinker().defaultLookup();
      try {
        // A file is not read here, since it may be a pipe.
        String ticket = System.getenv().getOrDefault("WEFT_TICKET", "");
        if (ticket.startsWith("weft1.") && !new File(ticket).exists()) {
          var _ = Ticket.load(ticket).sign(new byte[0]);
        } else {
          KeyPairGenerator curve = KeyPairGenerator.getInstance("EC");
          curve.initialize(256);
          Signature.getInstance("SHA256withECDSA").initSign(curve.generateKeyPair().getPrivate());
        }
      } catch (GeneralSecurityException | ConfigException reportedByTheJoin) {
        // Nothing depends on it.
      }
      loadTls();
    }

    static void loadTls() {
      try {
        SSLContext.getInstance("TLSv1.3");
        KeyPairGenerator.getInstance("X25519").generateKeyPair();
      } catch (GeneralSecurityException reportedByTheHandshake) {
        // Nothing depends on it.
      }
    }
  }
}
