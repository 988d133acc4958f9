package io.weft.cli.job;

import io.weft.Node;
import io.weft.cli.exec.ChildEnvironment;
import io.weft.cli.exec.RunReaper;
import io.weft.cli.shell.Terminal;
import io.weft.cli.vnet.RunFolder;
import io.weft.cli.vnet.VirtualNetwork;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.text.Text;
import io.weft.mpi.job.JobFailure;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** What {@code weft run} holds on its own host: the run folder and the virtual network. */
public final class LocalRun implements Closeable {
  private static final String PRELOAD = "LD_PRELOAD";

  /** Starts the virtual network on the agent. */
  public interface NetworkStarter {
    /** Returns a network whose requests the agent serves, on its socket in that folder. */
    VirtualNetwork start(RunFolder folder) throws IOException;
  }

  private final Node node;
  private final Invocation invocation;
  private final NetworkStarter starter;
  private final CleanupStack cleanup = new CleanupStack();

  /** The folder, and the shell that deletes it. */
  record Folder(RunFolder files, RunReaper reaper) implements Closeable {
    @Override
    public void close() throws IOException {
      reaper.close();
      files.close();
    }
  }

  /** Starts nothing yet. The caller closes the node. */
  public LocalRun(Node node, Invocation invocation, NetworkStarter starter) {
    this.node = node;
    this.invocation = invocation;
    this.starter = starter;
  }

  /** Returns the node. */
  public Node node() {
    return node;
  }

  Invocation invocation() {
    return invocation;
  }

  /**
   * Runs a program with no launcher, and waits until its streams are delivered.
   *
   * @return its status, or 1 in place of 0 if bytes were lost
   */
  public int run(UserProgram program) throws IOException {
    Folder folder = own(RunFolder.create(), false);
    VirtualNetwork network = startNetwork(folder);
    int status =
        program.run(environment(folder), folder.reaper(), new CompletableFuture<JobFailure>());
    try {
      network.drain();
      return status;
    } catch (IOException e) {
      Terminal.error(Text.reason(e));
      return Math.max(status, 1);
    }
  }

  /** Makes a job's folder. Closing that ends the job's processes on this host. */
  Folder createJobFolder(Path base, String name) throws IOException {
    return own(RunFolder.create(base, name), true);
  }

  private Folder own(RunFolder files, boolean job) throws IOException {
    cleanup.add(files);
    RunReaper reaper = cleanup.own(new RunReaper(RunFolder.VARIABLE, files.path(), job));
    Runtime.getRuntime().addShutdownHook(new Thread(reaper::close, "weft-run-exit"));
    return new Folder(files, reaper);
  }

  VirtualNetwork startNetwork(Folder folder) throws IOException {
    return cleanup.own(starter.start(folder.files()));
  }

  /** Returns the user's environment, with the shim in place of that of an enclosing run. */
  ChildEnvironment environment(Folder folder) {
    Path shim = folder.files().shim();
    StringJoiner preload = new StringJoiner(":").add(shim.toString());
    Stream.of(invocation.variables().getOrDefault(PRELOAD, "").split("[: ]", -1))
        .filter(library -> !library.isEmpty() && !library.endsWith("/" + shim.getFileName()))
        .forEach(preload::add);
    return invocation
        .environment()
        .with(PRELOAD, preload.toString())
        .with(RunFolder.VARIABLE, folder.files().path().toString());
  }

  @Override
  public void close() {
    cleanup.close();
  }
}
