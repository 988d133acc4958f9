package mpi;

import static mpi.Binding.MPI_JAVA;
import static mpi.Binding.OPEN_MPI;

import io.weft.mpi.data.ElementType;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.TypeMap;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The layout of one item in a buffer. Bounds and sizes are counted in elements of the type that it
 * was built from, and for a struct in bytes.
 */
public final class Datatype implements Freeable, Cloneable {
  private static final AttributeCache.Keys KEYS = new AttributeCache.Keys();

  /**
   * What an array of this type holds, in each of the two bindings. They differ for {@code INT2}.
   */
  final ElementType base;

  final ElementType mpiJavaBase;

  private final boolean objects;
  private final AttributeCache attributes = new AttributeCache(KEYS);
  private @Nullable TypeMap map;
  private boolean predefined;
  private boolean committed;
  private String name = "";

  private Datatype(
      @Nullable TypeMap map, ElementType base, ElementType mpiJavaBase, boolean objects) {
    this.map = map;
    this.base = base;
    this.mpiJavaBase = mpiJavaBase;
    this.objects = objects;
  }

  static Datatype basic(ElementType element) {
    ElementType base =
        switch (element) {
          case INT2, SHORT_INT, LONG_INT, FLOAT_INT, DOUBLE_INT -> ElementType.BYTE;
          case SHORT2 -> ElementType.SHORT;
          case LONG2 -> ElementType.LONG;
          case FLOAT2, FLOAT_COMPLEX -> ElementType.FLOAT;
          case DOUBLE2, DOUBLE_COMPLEX -> ElementType.DOUBLE;
          default -> element;
        };
    ElementType mpiJavaBase = element == ElementType.INT2 ? ElementType.INT : base;
    return new Datatype(TypeMap.of(element), base, mpiJavaBase, false).predefine(element.name());
  }

  static Datatype special(String name, @Nullable TypeMap map, boolean objects) {
    return new Datatype(map, ElementType.BYTE, ElementType.BYTE, objects).predefine(name);
  }

  private Datatype predefine(String shortName) {
    name = "MPI_" + shortName;
    predefined = true;
    committed = true;
    return this;
  }

  /** Returns the map of a type that need not be committed. An object counts as one byte. */
  TypeMap layout() {
    if (map == null) {
      throw new Fault(ErrorClass.TYPE, "the datatype is null, or has been freed");
    }
    return map;
  }

  /** Returns the map of a type that is fit to move bytes. */
  TypeMap map() {
    TypeMap layout = layout();
    if (!committed || objects) {
      throw new Fault(
          ErrorClass.TYPE,
          objects
              ? "this call cannot take MPI.OBJECT; the collectives of mpiJava 1.2 can"
              : "the datatype has not been committed");
    }
    return layout;
  }

  static Datatype given(@Nullable Datatype type) {
    return type != null ? type : MPI.DATATYPE_NULL;
  }

  static TypeMap mapOf(@Nullable Datatype type) {
    return given(type).map();
  }

  boolean holdsObjects() {
    return objects;
  }

  int unit() {
    return base.bytes();
  }

  int mpiJavaUnit() {
    return mpiJavaBase.bytes();
  }

  private int measure(Binding binding, ToLongFunction<TypeMap> quantity) {
    try {
      long value = quantity.applyAsLong(layout()) / (binding == OPEN_MPI ? unit() : mpiJavaUnit());
      return value == (int) value ? (int) value : MPI.UNDEFINED;
    } catch (Fault fault) {
      throw binding.failed(fault);
    }
  }

  private static Datatype derive(Binding binding, Datatype old, Function<TypeMap, TypeMap> layout) {
    Datatype derived =
        binding.get(
            () ->
                new Datatype(
                    layout.apply(given(old).layout()), old.base, old.mpiJavaBase, old.objects));
    // MPJ Express programs use a new type without committing it.
    derived.committed = binding == MPI_JAVA;
    return derived;
  }

  private static TypeMap strided(int count, int length, long stride, TypeMap old) {
    return TypeMap.of(List.of(new TypeMap.Block(0, length, old)), count, stride);
  }

  private static TypeMap listed(
      int[] lengths, int[] displacements, long step, IntFunction<TypeMap> types) {
    checkEnough(Fault.checkArray(displacements, "displacements").length, "displacements", lengths);
    return TypeMap.of(
        IntStream.range(0, lengths.length)
            .mapToObj(i -> new TypeMap.Block(displacements[i] * step, lengths[i], types.apply(i)))
            .toList());
  }

  private static void checkEnough(int count, String what, int[] lengths) {
    if (count < Fault.checkArray(lengths, "lengths").length) {
      throw new Fault(
          ErrorClass.ARG, count + " " + what + " are too few for " + lengths.length + " blocks");
    }
  }

  private static Datatype struct(
      Binding binding, int[] lengths, int[] displacements, Datatype[] types, Datatype base) {
    return derive(
        binding,
        base,
        _ -> {
          checkEnough(Fault.checkArray(types, "datatypes").length, "types", lengths);
          return listed(
              lengths,
              displacements,
              base.mpiJavaUnit(),
              i -> {
                TypeMap part = given(types[i]).layout();
                if (part.size() > 0 && types[i].objects != base.objects) {
                  throw new Fault(ErrorClass.TYPE, "a struct cannot mix objects and primitives");
                }
                return part;
              });
        });
  }

  public int getLb() {
    return measure(OPEN_MPI, TypeMap::lowerBound);
  }

  /** Returns the distance from one item to the next. */
  public int getExtent() {
    return measure(OPEN_MPI, TypeMap::extent);
  }

  /** Returns where the data starts. */
  public int getTrueLb() {
    return measure(OPEN_MPI, TypeMap::start);
  }

  /** Returns how far the data reaches. */
  public int getTrueExtent() {
    return measure(OPEN_MPI, TypeMap::trueExtent);
  }

  /** Returns the amount of data in an item. */
  public int getSize() {
    return measure(OPEN_MPI, TypeMap::size);
  }

  /** As {@link #getLb}, for mpiJava 1.2. */
  public int Lb() {
    return measure(MPI_JAVA, TypeMap::lowerBound);
  }

  /** Returns the upper bound, for mpiJava 1.2. */
  public int Ub() {
    return measure(MPI_JAVA, type -> type.lowerBound() + type.extent());
  }

  /** As {@link #getExtent}, for mpiJava 1.2. */
  public int Extent() {
    return measure(MPI_JAVA, TypeMap::extent);
  }

  /** As {@link #getSize}, for mpiJava 1.2. */
  public int Size() {
    return measure(MPI_JAVA, TypeMap::size);
  }

  /** Makes the type fit for communication. */
  public void commit() {
    OPEN_MPI.run(this::markCommitted);
  }

  private void markCommitted() {
    layout();
    committed = true;
  }

  @Override
  public void free() {
    OPEN_MPI.run(this::release);
  }

  private void release() {
    if (predefined || isNull()) {
      throw new Fault(ErrorClass.TYPE, "cannot free a datatype that is predefined or null");
    }
    map = null;
  }

  public boolean isNull() {
    return map == null;
  }

  @Override
  public Datatype clone() {
    return dup();
  }

  /** Returns a copy, with the attributes. */
  public Datatype dup() {
    Datatype copy = derive(OPEN_MPI, this, same -> same);
    copy.committed = committed;
    copy.attributes.copyFrom(attributes);
    return copy;
  }

  /** Returns a type of items in a row. */
  public static Datatype createContiguous(int count, Datatype oldType) {
    return derive(OPEN_MPI, oldType, old -> strided(1, count, 0, old));
  }

  /** Returns a type of equal blocks whose starts are {@code stride} items apart. */
  public static Datatype createVector(int count, int blockLength, int stride, Datatype oldType) {
    return derive(
        OPEN_MPI, oldType, old -> strided(count, blockLength, stride * old.extent(), old));
  }

  /** As {@link #createVector}, with the stride in bytes. */
  public static Datatype createHVector(int count, int blockLength, int stride, Datatype oldType) {
    return derive(OPEN_MPI, oldType, old -> strided(count, blockLength, stride, old));
  }

  /** Returns a type of blocks at displacements that are counted in items. */
  public static Datatype createIndexed(int[] blockLengths, int[] displacements, Datatype oldType) {
    return derive(
        OPEN_MPI, oldType, old -> listed(blockLengths, displacements, old.extent(), _ -> old));
  }

  /** As {@link #createIndexed}, with the displacements in bytes. */
  public static Datatype createHIndexed(int[] blockLengths, int[] displacements, Datatype oldType) {
    return derive(OPEN_MPI, oldType, old -> listed(blockLengths, displacements, 1, _ -> old));
  }

  /** Returns a type of blocks of any types, at displacements in bytes. */
  public static Datatype createStruct(int[] blockLengths, int[] displacements, Datatype[] types) {
    return struct(OPEN_MPI, blockLengths, displacements, types, MPI.BYTE);
  }

  /** Returns the same data with another lower bound and extent, both in bytes. */
  public static Datatype createResized(Datatype oldType, int lb, int extent) {
    return derive(OPEN_MPI, oldType, old -> old.resized(lb, extent));
  }

  public void setName(String name) {
    this.name = Comm.shortened(name);
  }

  /** Returns its name, which is empty until one is set. */
  public String getName() {
    return name;
  }

  /** Returns a new key for attributes. */
  public static int createKeyval() {
    return KEYS.create();
  }

  public static void freeKeyval(int keyval) {
    OPEN_MPI.run(() -> KEYS.free(keyval));
  }

  /** Caches a copy of a value, which a duplicate inherits. */
  public void setAttr(int keyval, @Nullable Object value) {
    OPEN_MPI.run(() -> attributes.set(keyval, value));
  }

  /** Returns a cached value, or null if there is none. */
  public @Nullable Object getAttr(int keyval) {
    return OPEN_MPI.get(() -> attributes.get(keyval));
  }

  public void deleteAttr(int keyval) {
    OPEN_MPI.run(() -> attributes.delete(keyval));
  }

  public void Commit() {
    MPI_JAVA.run(this::markCommitted);
  }

  public void Free() {
    MPI_JAVA.run(this::release);
  }

  /** The mpiJava 1.2 form of {@link #createContiguous}. */
  public static Datatype Contiguous(int count, Datatype oldtype) {
    return derive(MPI_JAVA, oldtype, old -> strided(1, count, 0, old));
  }

  /** The mpiJava 1.2 form of {@link #createVector}. */
  public static Datatype Vector(int count, int blocklength, int stride, Datatype oldtype) {
    return derive(
        MPI_JAVA, oldtype, old -> strided(count, blocklength, stride * old.extent(), old));
  }

  /** As {@link #Vector}, with the stride in elements of the array. */
  public static Datatype Hvector(int count, int blocklength, int stride, Datatype oldtype) {
    return derive(
        MPI_JAVA,
        oldtype,
        old -> strided(count, blocklength, (long) stride * oldtype.mpiJavaUnit(), old));
  }

  /** The mpiJava 1.2 form of {@link #createIndexed}. */
  public static Datatype Indexed(int[] blocklengths, int[] displacements, Datatype oldtype) {
    return derive(
        MPI_JAVA, oldtype, old -> listed(blocklengths, displacements, old.extent(), _ -> old));
  }

  /** As {@link #Indexed}, with the displacements in elements of the array. */
  public static Datatype Hindexed(int[] blocklengths, int[] displacements, Datatype oldtype) {
    return derive(
        MPI_JAVA,
        oldtype,
        old -> listed(blocklengths, displacements, oldtype.mpiJavaUnit(), _ -> old));
  }

  /** As {@link #Hindexed}, with a type for each block. All are built from the same primitive. */
  public static Datatype Struct(int[] blocklengths, int[] displacements, Datatype[] types) {
    List<Datatype> parts =
        Arrays.stream(MPI_JAVA.checkArray(types, "datatypes"))
            .filter(type -> type != null && type.map != null && type.map.size() > 0)
            .toList();
    if (parts.stream().map(type -> type.mpiJavaBase).distinct().count() > 1) {
      throw MPI_JAVA.failed(
          new Fault(
              ErrorClass.TYPE, "the types of a Struct must all be built from the same primitive"));
    }
    return struct(
        MPI_JAVA,
        blocklengths,
        displacements,
        types,
        parts.isEmpty() ? MPI.BYTE : parts.getFirst());
  }
}
