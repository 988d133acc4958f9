package io.weft.mpi;

import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.Weft;
import io.weft.internal.lifecycle.Resources;
import io.weft.mpi.coll.AlgorithmLoader;
import io.weft.mpi.job.InProcessJob;
import io.weft.mpi.job.Job;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A job whose ranks all live in this JVM. Each has a node, a thread, and its own copy of package
 * {@code mpi} and of the tests in it. {@code COMM_WORLD} and {@code COMM_SELF} return their errors.
 */
public final class Ranks implements AutoCloseable {
  /** What every rank runs. It is serialized, so it captures only values and never {@code this}. */
  public interface Body extends Serializable {
    void run(int rank) throws Exception;
  }

  /**
   * How a job is laid out.
   *
   * @param places each rank's {@code SITE/HOST}
   * @param assemblies each rank's stack, or "" for the rules
   */
  public record Setup(List<String> places, List<String> assemblies, Map<String, String> variables) {
    public static Setup of(int size) {
      return at(Collections.nCopies(size, "local/here").toArray(String[]::new));
    }

    public static Setup at(String... places) {
      return new Setup(List.of(places), Collections.nCopies(places.length, ASSEMBLY), Map.of());
    }

    public Setup over(String assembly) {
      return new Setup(places, Collections.nCopies(places.size(), assembly), variables);
    }

    public Setup with(String variable, String value) {
      Map<String, String> more = new HashMap<>(variables);
      more.put(variable, value);
      return new Setup(places, assemblies, more);
    }

    /** Gives one rank its own site file, plug-ins or tuning. */
    public Setup with(int rank, String variable, String value) {
      return with(rank + ":" + variable, value);
    }

    Map<String, String> variablesAt(int rank) {
      Map<String, String> own = new HashMap<>(variables);
      String prefix = rank + ":";
      variables.forEach(
          (name, value) -> {
            if (name.startsWith(prefix)) {
              own.put(name.substring(prefix.length()), value);
            }
          });
      return own;
    }
  }

  private static final long TIMEOUT_SECONDS = Long.getLong("weft.testkit.seconds", 100);

  /** Runs all tests over one stack, unless they name their own. */
  private static final String ASSEMBLY = System.getProperty("weft.mpi.assembly", "");

  private static final Map<Setup, Ranks> SHARED = new HashMap<>();
  private static final AtomicInteger JOBS = new AtomicInteger();
  private static Grid grid;

  private final List<Node> nodes = new ArrayList<>();
  private final List<ClassLoader> loaders = new ArrayList<>();
  private final List<ExecutorService> threads = new ArrayList<>();
  private final List<Job> jobs;

  /** Runs a body on a job of that size, which is kept for the next test. */
  public static void run(int size, Body body) throws Exception {
    run(Setup.of(size), body);
  }

  /** Runs a body on a job that is kept for the next test, unless it fails. */
  public static synchronized void run(Setup setup, Body body) throws Exception {
    Ranks ranks = SHARED.remove(setup);
    ranks = ranks != null ? ranks : new Ranks(setup);
    try {
      ranks.run(body);
    } catch (Exception | Error e) {
      ranks.close();
      throw e;
    }
    SHARED.put(setup, ranks);
  }

  /** Returns the grid that all jobs join. */
  public static synchronized Grid grid() throws IOException {
    if (grid == null) {
      grid = Weft.localGrid();
    }
    return grid;
  }

  /** Starts a job of the caller's own. */
  public Ranks(Setup setup) throws Exception {
    int job = JOBS.incrementAndGet();
    List<String> hosts = new ArrayList<>();
    for (int rank = 0; rank < setup.places.size(); rank++) {
      String[] place = setup.places.get(rank).split("/", 2);
      NodeBuilder builder = grid().builder(place[0]).name("job" + job + "-" + rank);
      String ticket = setup.variables.get("WEFT_TICKET");
      builder = ticket == null ? builder : builder.ticket(ticket);
      String siteFile = setup.variablesAt(rank).get("WEFT_SITE_FILE");
      builder = siteFile == null ? builder : builder.siteFile(Path.of(siteFile));
      String assembly = setup.assemblies.get(rank);
      String interfaces = setup.variables.getOrDefault("WEFT_INTERFACES", "lo");
      nodes.add(
          (assembly.isEmpty() ? builder : builder.assembly(assembly))
              .interfaces(interfaces)
              .join());
      hosts.add(place[1]);
      loaders.add(new RankLoader());
      threads.add(
          Executors.newSingleThreadExecutor(
              Thread.ofPlatform().name("rank-" + rank).daemon().factory()));
    }
    Map<String, String> variables = new HashMap<>(setup.variables);
    variables.putIfAbsent("WEFT_TICKET", grid().ticket(setup.places.getFirst().split("/", 2)[0]));
    variables.putIfAbsent("WEFT_INTERFACES", "lo");
    Map<Map<String, String>, AlgorithmLoader> alike = new HashMap<>();
    List<AlgorithmLoader> algorithms =
        IntStream.range(0, nodes.size())
            .mapToObj(rank -> alike.computeIfAbsent(setup.variablesAt(rank), AlgorithmLoader::new))
            .toList();
    jobs =
        InProcessJob.on(
            nodes, hosts, variables, node -> algorithms.get(nodes.indexOf(node)).profile());
    try {
      onEach(
          rank -> {
            Method start =
                loaders
                    .get(rank)
                    .loadClass("mpi.MPI")
                    .getDeclaredMethod(
                        "start", Job.class, AlgorithmLoader.class, int.class, Class.class);
            start.setAccessible(true);
            try {
              start.invoke(null, jobs.get(rank), algorithms.get(rank), 3, Ranks.class);
            } catch (InvocationTargetException e) {
              throw (Exception) e.getCause();
            }
          });
      run(
          _ -> {
            mpi.MPI.COMM_WORLD.setErrhandler(mpi.MPI.ERRORS_RETURN);
            mpi.MPI.COMM_SELF.setErrhandler(mpi.MPI.ERRORS_RETURN);
          });
    } catch (Exception | Error e) {
      close();
      throw e;
    }
  }

  /** Returns a rank's job. */
  public Job job(int rank) {
    return jobs.get(rank);
  }

  /** Runs a body on every rank. The first failure ends the job, and is thrown. */
  public void run(Body body) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(body);
    }
    onEach(
        rank -> {
          try (ObjectInputStream in =
              new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())) {
                @Override
                protected Class<?> resolveClass(ObjectStreamClass type)
                    throws ClassNotFoundException {
                  return Class.forName(type.getName(), false, loaders.get(rank));
                }
              }) {
            Object copy = in.readObject();
            Method run =
                loaders.get(rank).loadClass(Body.class.getName()).getMethod("run", int.class);
            run.invoke(copy, rank);
          }
        });
  }

  private void onEach(Body work) throws Exception {
    AtomicReference<AssertionError> first = new AtomicReference<>();
    CountDownLatch done = new CountDownLatch(nodes.size());
    for (int i = 0; i < nodes.size(); i++) {
      int rank = i;
      threads
          .get(rank)
          .execute(
              () -> {
                try {
                  work.run(rank);
                } catch (Exception | Error e) {
                  Throwable cause = e instanceof InvocationTargetException ? e.getCause() : e;
                  first.compareAndSet(
                      null, new AssertionError("rank " + rank + ": " + cause, cause));
                  jobs.get(rank).abort(1, "failed its test");
                } finally {
                  done.countDown();
                }
              });
    }
    if (!done.await(TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
      jobs.getFirst().abort(1, "waited too long");
      done.await(10, TimeUnit.SECONDS);
      throw new AssertionError("the ranks did not finish", first.get());
    }
    if (first.get() != null) {
      throw first.get();
    }
  }

  /** Ends the job, whether or not its ranks have finalized. */
  @Override
  public void close() {
    jobs.forEach(Resources::closeQuietly);
    nodes.forEach(Resources::closeQuietly);
    threads.forEach(ExecutorService::shutdownNow);
  }

  /** Loads package {@code mpi} and this class again, and shares all else. */
  private static final class RankLoader extends URLClassLoader {
    RankLoader() {
      super(classPath(), Ranks.class.getClassLoader());
    }

    private static URL[] classPath() {
      return Stream.of(Ranks.class, Job.class)
          .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
          .toArray(URL[]::new);
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
        throws ClassNotFoundException {
      if (!name.startsWith("mpi.") && !name.startsWith(Ranks.class.getName())) {
        return super.loadClass(name, resolve);
      }
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : findClass(name);
    }
  }
}
