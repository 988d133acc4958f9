package mpi;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.internal.serial.GadgetFilter;
import io.weft.internal.text.Text;
import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.TypeMap;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of {@link MPI#OBJECT}: the number of objects, as an int, and then one stream of them.
 */
final class ObjectCodec {
  private static final long STACK_BYTES = GadgetFilter.MAX_DEPTH * 16L * 1024;

  private ObjectCodec() {}

  /** Checks that items lie in an array of objects, and returns their indexes in order. */
  static int[] indexes(@Nullable Object buffer, int offset, int count, Datatype type) {
    Buffers.checkCount(count);
    TypeMap map = type.layout();
    if (count == 0 || map.size() == 0) {
      return new int[0];
    }
    if (!(buffer instanceof Object[] array)) {
      throw new Fault(ErrorClass.BUFFER, "the buffer for MPI.OBJECT must be an array of objects");
    }
    if (offset + map.start(count) < 0 || offset + map.end(count) > array.length) {
      throw new Fault(
          ErrorClass.BUFFER,
          "%s items from index %s do not fit in an array of %s"
              .formatted(count, offset, array.length));
    }
    long[] runs = map.runs(count);
    return IntStream.range(0, runs.length / 2)
        .flatMap(
            i -> IntStream.range(0, (int) runs[2 * i + 1]).map(k -> offset + (int) runs[2 * i] + k))
        .toArray();
  }

  static byte[] encode(@Nullable Object buffer, int offset, int count, Datatype type) {
    int[] indexes = indexes(buffer, offset, count, type);
    return withEnoughStack(() -> write(buffer, indexes));
  }

  /**
   * Serialization recurses, and the caller's stack may not hold the depth that is allowed. Another
   * thread costs too much for every message, so it only repeats work that has overflowed.
   */
  private static <T extends @Nullable Object> T withEnoughStack(Supplier<T> work) {
    try {
      return work.get();
    } catch (StackOverflowError overflow) {
      Executor thread =
          Thread.ofPlatform().name("weft-mpi-objects").daemon().stackSize(STACK_BYTES)::start;
      try {
        return CompletableFuture.supplyAsync(work, thread).join();
      } catch (CompletionException e) {
        throw switch (e.getCause()) {
          case StackOverflowError _ ->
              new Fault(
                  ErrorClass.TYPE,
                  "an object is nested more than " + GadgetFilter.MAX_DEPTH + " deep",
                  e);
          case RuntimeException failure -> failure;
          case null, default -> e;
        };
      }
    }
  }

  private static byte[] write(@Nullable Object buffer, int[] indexes) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.writeBytes(
        ByteBuffer.allocate(Integer.BYTES)
            .order(ByteOrder.nativeOrder())
            .putInt(indexes.length)
            .array());
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      for (int index : indexes) {
        out.writeObject(((Object[]) requireNonNull(buffer))[index]);
      }
    } catch (IOException e) {
      throw new Fault(ErrorClass.TYPE, "cannot serialize an object: " + e, e);
    }
    return bytes.toByteArray();
  }

  /** Stores a message's objects in the items, and returns how many it had. */
  static int decode(byte[] message, @Nullable Object buffer, int offset, int count, Datatype type) {
    int[] indexes = indexes(buffer, offset, count, type);
    return withEnoughStack(() -> read(message, buffer, indexes));
  }

  private static int read(byte[] message, @Nullable Object buffer, int[] indexes) {
    int objects =
        message.length < Integer.BYTES
            ? -1
            : ByteBuffer.wrap(message).order(ByteOrder.nativeOrder()).getInt();
    AtomicReference<String> refusal = new AtomicReference<>();
    try (ObjectInputStream in =
        reader(
            new ByteArrayInputStream(
                message, Integer.BYTES, Math.max(0, message.length - Integer.BYTES)))) {
      if (objects < 0 || objects > indexes.length) {
        throw new Fault(
            ErrorClass.TRUNCATE,
            "the message has %s objects, but the receive has room for %s"
                .formatted(objects, indexes.length));
      }
      Class<?> wanted =
          buffer instanceof Object[] ? buffer.getClass().componentType() : Object.class;
      in.setObjectInputFilter(
          ObjectInputFilter.merge(
              MPI.session().objectFilter.forMessage(message.length, wanted, refusal::set),
              in.getObjectInputFilter()));
      for (int i = 0; i < objects; i++) {
        ((Object[]) requireNonNull(buffer))[indexes[i]] = in.readObject();
      }
      return objects;
    } catch (IOException | ClassNotFoundException | ArrayStoreException e) {
      throw new Fault(
          ErrorClass.TYPE,
          "cannot read a message of objects: "
              + Text.printable(requireNonNullElse(refusal.get(), e.toString())),
          e);
    }
  }

  /**
   * The program's classes may not be visible to this library's class loader, as when it runs from
   * source.
   */
  private static ObjectInputStream reader(InputStream bytes) throws IOException {
    return new ObjectInputStream(bytes) {
      @Override
      protected Class<?> resolveClass(ObjectStreamClass type)
          throws IOException, ClassNotFoundException {
        try {
          return super.resolveClass(type);
        } catch (ClassNotFoundException e) {
          return Class.forName(type.getName(), false, MPI.session().program.getClassLoader());
        }
      }
    };
  }

  /** Returns a deep copy of one of this process's own objects, or that object if it has none. */
  static @Nullable Object copy(@Nullable Object value) {
    return ObjectCodec.<@Nullable Object>withEnoughStack(() -> writeAndRead(value));
  }

  private static @Nullable Object writeAndRead(@Nullable Object value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
      out.flush();
      return reader(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    } catch (IOException | ClassNotFoundException notSerializable) {
      return value;
    }
  }
}
