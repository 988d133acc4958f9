package mpi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes every collective call on one communicator in one manner, and compares whole buffers, gaps
 * included, with what the standard defines. The expected values need no communication.
 */
final class CollectiveChecks {
  /**
   * How an item lies among ints. Those of two ints are combined by an operation that has an order.
   */
  enum Items {
    INTS(1, 0),
    PAIRS(2, 1),
    SPACED_PAIRS(4, 2);

    final int extent;
    final int second;

    Items(int extent, int second) {
      this.extent = extent;
      this.second = second;
    }
  }

  private static final int UNTOUCHED = -7;

  private final Intracomm comm;
  private final int rank;
  private final int size;
  private final int root;
  private final int count;
  private final Items items;
  private final boolean blocking;
  private final Datatype type;
  private final Op op;

  /** A drill that does not block uses direct buffers, and one that does uses arrays. */
  CollectiveChecks(Intracomm comm, int root, int count, Items items, boolean blocking) {
    this.comm = comm;
    this.rank = comm.getRank();
    this.size = comm.getSize();
    this.root = root;
    this.count = count;
    this.items = items;
    this.blocking = blocking;
    if (items == Items.INTS) {
      type = MPI.INT;
      op = MPI.SUM;
    } else {
      type =
          Datatype.createResized(
              Datatype.createVector(2, 1, items.second, MPI.INT), 0, items.extent * Integer.BYTES);
      type.commit();
      op = new Op(new Composition(), false);
    }
  }

  /** Runs it at 1, 2, 3, 5 and 8 ranks, as far as there are so many, in every manner. */
  static void all(Intracomm world) {
    int turn = 0;
    for (int size : new int[] {1, 2, 3, 5, 8}) {
      int rank = world.getRank();
      Intracomm comm = world.split(rank < world.getSize() - size ? MPI.UNDEFINED : 0, rank);
      for (int count : new int[] {0, 3}) {
        for (Items items : Items.values()) {
          turn++;
          if (!comm.isNull()) {
            new CollectiveChecks(
                    comm, turn % comm.getSize(), count, items, (turn + turn / 6) % 2 == 0)
                .run();
          }
        }
      }
    }
  }

  void run() {
    call("barrier");
    int[] data = rank == root ? own(count) : blank(count);
    call("bcast", data, count, type, root);
    check("bcast", filled(count, i -> value(root, i)), data);
    gathers();
    scatters();
    allGathers();
    allToAlls();
    reductions();
    reduceScatters();
  }

  private void gathers() {
    int[] all = filled(size * count, i -> value(i / count, i % count));
    int[] got = blank(size * count);
    call("gather", own(count), count, type, rank == root ? got : null, count, type, root);
    check("gather", rank == root ? all : blank(size * count), got);

    got = rank == root ? onlyOwn(all, rank * count, count) : own(count);
    call("gather", got, count, type, root);
    check("gather in place", rank == root ? all : own(count), got);

    int[] counts = perRank(this::uneven);
    all = spread(counts, (from, i) -> value(from, i));
    got = blank(room());
    if (rank == root) {
      call("gatherv", own(counts[rank]), counts[rank], type, got, counts, places(), type, root);
      check("gatherv", all, got);
      got = onlyOwn(all, places()[rank], counts[rank]);
      call("gatherv", got, counts, places(), type, root);
      check("gatherv in place", all, got);
    } else {
      call("gatherv", own(counts[rank]), counts[rank], type, null, null, null, null, root);
      call("gatherv", own(counts[rank]), counts[rank], type, root);
    }
  }

  private void scatters() {
    int[] all = filled(size * count, i -> value(i / count, i % count));
    int[] got = blank(count);
    call("scatter", rank == root ? all : null, count, type, got, count, type, root);
    check("scatter", own(count), got);

    got = rank == root ? all.clone() : blank(count);
    call("scatter", got, count, type, root);
    check("scatter in place", rank == root ? all : own(count), got);

    int[] counts = perRank(this::uneven);
    all = spread(counts, (to, i) -> value(to, i));
    got = blank(counts[rank]);
    call(
        "scatterv",
        all,
        rank == root ? counts : null,
        places(),
        type,
        got,
        counts[rank],
        type,
        root);
    check("scatterv", own(counts[rank]), got);

    got = rank == root ? all.clone() : blank(counts[rank]);
    if (rank == root) {
      call("scatterv", got, counts, places(), type, root);
    } else {
      call("scatterv", got, counts[rank], type, root);
    }
    check("scatterv in place", rank == root ? all : own(counts[rank]), got);
  }

  private void allGathers() {
    int[] all = filled(size * count, i -> value(i / count, i % count));
    int[] got = blank(size * count);
    call("allGather", own(count), count, type, got, count, type);
    check("allGather", all, got);

    got = onlyOwn(all, rank * count, count);
    call("allGather", got, count, type);
    check("allGather in place", all, got);

    int[] counts = perRank(this::uneven);
    all = spread(counts, (from, i) -> value(from, i));
    got = blank(room());
    call("allGatherv", own(counts[rank]), counts[rank], type, got, counts, places(), type);
    check("allGatherv", all, got);

    got = onlyOwn(all, places()[rank], counts[rank]);
    call("allGatherv", got, counts, places(), type);
    check("allGatherv in place", all, got);
  }

  private void allToAlls() {
    int[] got = blank(size * count);
    call("allToAll", own(size * count), count, type, got, count, type);
    check("allToAll", filled(size * count, i -> value(i / count, rank * count + i % count)), got);

    int[] sent = perRank(to -> uneven(2 * rank + to));
    int[] received = perRank(from -> uneven(2 * from + rank));
    int[] mine = spread(sent, (to, i) -> value(rank * size + to, i));
    int[] expected = spread(received, (from, i) -> value(from * size + rank, i));
    got = blank(room());
    call("allToAllv", mine, sent, places(), type, got, received, places(), type);
    check("allToAllv", expected, got);

    int[] bytes = perRank(other -> places()[other] * items.extent * Integer.BYTES);
    Datatype[] types = Collections.nCopies(size, type).toArray(Datatype[]::new);
    got = blank(room());
    call("allToAllw", mine, sent, bytes, types, got, received, bytes, types);
    check("allToAllw", expected, got);
  }

  private void reductions() {
    int[] total = fold(size, 0, count);
    int[] got = blank(count);
    call("reduce", own(count), rank == root ? got : null, count, type, op, root);
    check("reduce", rank == root ? total : blank(count), got);

    got = own(count);
    call("reduce", got, count, type, op, root);
    check("reduce in place", rank == root ? total : own(count), got);

    for (String name : List.of("allReduce", "scan", "exScan")) {
      int ranks = name.equals("allReduce") ? size : name.equals("scan") ? rank + 1 : rank;
      int[] mine = own(count);
      got = blank(count);
      call(name, mine, got, count, type, op);
      check(name, ranks > 0 ? fold(ranks, 0, count) : blank(count), got);
      check(name + "'s input", own(count), mine);

      call(name, mine, count, type, op);
      check(name + " in place", ranks > 0 ? fold(ranks, 0, count) : own(count), mine);
    }
  }

  private void reduceScatters() {
    for (boolean even : List.of(true, false)) {
      String name = even ? "reduceScatterBlock" : "reduceScatter";
      int[] counts = perRank(other -> even ? count : uneven(other));
      Object shares = even ? Integer.valueOf(count) : counts;
      int[] expected = fold(size, Arrays.stream(counts).limit(rank).sum(), counts[rank]);
      int[] mine = own(Arrays.stream(counts).sum());
      int[] got = blank(counts[rank]);
      call(name, mine, got, shares, type, op);
      check(name, expected, got);

      call(name, mine, shares, type, op);
      check(name + " in place", expected, Arrays.copyOf(mine, expected.length));
    }
  }

  /** Calls by name, so that one text serves the blocking form and the other. */
  private void call(String name, @Nullable Object... args) {
    String wanted =
        blocking ? name : "i" + Character.toUpperCase(name.charAt(0)) + name.substring(1);
    Method method =
        Arrays.stream(Intracomm.class.getMethods())
            .filter(
                each -> each.getName().equals(wanted) && each.getParameterCount() == args.length)
            .findFirst()
            .orElseThrow();
    assertTrue(
        java.lang.reflect.Modifier.isPublic(method.getDeclaringClass().getModifiers()), wanted);
    @Nullable Object[] passed = args.clone();
    for (int i = 0; i < args.length; i++) {
      if (method.getParameterTypes()[i] == Buffer.class && args[i] instanceof int[] array) {
        passed[i] = MPI.newIntBuffer(array.length).put(array);
      }
    }
    try {
      if (method.invoke(comm, passed) instanceof Request request) {
        request.waitFor();
      }
    } catch (IllegalAccessException | InvocationTargetException e) {
      throw new LinkageError(wanted + " " + this + ": " + e.getCause(), e);
    }
    for (int i = 0; i < args.length; i++) {
      if (passed[i] instanceof IntBuffer direct && args[i] instanceof int[] array) {
        direct.get(0, array);
      }
    }
  }

  private void check(String what, int[] expected, int[] got) {
    assertArrayEquals(expected, got, () -> what + " " + this);
  }

  @Override
  public String toString() {
    return "at rank %d of %d with root %d and %d %s, blocking %s"
        .formatted(rank, size, root, count, items, blocking);
  }

  private static long value(int rank, int index) {
    return ((2L * rank + 3 + 40L * index) << 32) | (1000L * rank + index);
  }

  private int[] own(int length) {
    return filled(length, i -> value(rank, i));
  }

  private int[] fold(int ranks, int first, int length) {
    return filled(
        length,
        i ->
            IntStream.range(0, ranks)
                .mapToLong(other -> value(other, first + i))
                .reduce(items == Items.INTS ? Long::sum : CollectiveChecks::compose)
                .orElseThrow());
  }

  /** Composes two maps {@code x -> high * x + low} on ints. */
  private static long compose(long f, long g) {
    return (((f >> 32) * (g >> 32)) << 32) | (((f >> 32) * g + f) & 0xffffffffL);
  }

  private int[] blank(int length) {
    int[] ints = new int[length * items.extent];
    Arrays.fill(ints, UNTOUCHED);
    return ints;
  }

  private int[] filled(int length, IntToLongFunction values) {
    int[] ints = blank(length);
    for (int i = 0; i < length; i++) {
      put(IntBuffer.wrap(ints), i, values.applyAsLong(i));
    }
    return ints;
  }

  private void put(IntBuffer ints, int item, long value) {
    ints.put(item * items.extent + items.second, (int) (value >> 32));
    ints.put(item * items.extent, (int) value);
  }

  private long get(IntBuffer ints, int item) {
    return ((long) ints.get(item * items.extent + items.second) << 32)
        | Integer.toUnsignedLong(ints.get(item * items.extent));
  }

  private int[] onlyOwn(int[] all, int first, int length) {
    int[] ints = blank(all.length / items.extent);
    System.arraycopy(all, first * items.extent, ints, first * items.extent, length * items.extent);
    return ints;
  }

  private int uneven(int index) {
    return count * ((index + 1) % 3);
  }

  private int[] perRank(IntUnaryOperator values) {
    return IntStream.range(0, size).map(values).toArray();
  }

  /** The blocks of uneven calls lie in falling order, with gaps. */
  private int[] places() {
    return perRank(other -> 1 + (size - 1 - other) * (2 * count + 1));
  }

  private int room() {
    return size * (2 * count + 1);
  }

  private int[] spread(int[] counts, java.util.function.ToLongBiFunction<Integer, Integer> values) {
    int[] ints = blank(room());
    int[] places = places();
    for (int other = 0; other < size; other++) {
      for (int i = 0; i < counts[other]; i++) {
        put(IntBuffer.wrap(ints), places[other] + i, values.applyAsLong(other, i));
      }
    }
    return ints;
  }

  private final class Composition extends UserFunction {
    @Override
    public void call(ByteBuffer in, ByteBuffer inOut, int length, Datatype datatype) {
      IntBuffer left = in.order(ByteOrder.nativeOrder()).asIntBuffer();
      IntBuffer right = inOut.order(ByteOrder.nativeOrder()).asIntBuffer();
      for (int i = 0; i < length; i++) {
        put(right, i, compose(get(left, i), get(right, i)));
      }
    }
  }
}
