package mpi;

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
  private static final Attributes.Keys KEYS = new Attributes.Keys();

  /** What an array of this type holds, in each of the two faces. They differ for {@code INT2}. */
  final ElementType base;

  final ElementType oldBase;

  private final boolean objects;
  private final Attributes attributes = new Attributes(KEYS);
  private @Nullable TypeMap map;
  private boolean predefined;
  private boolean committed;
  private String name = "";

  private Datatype(@Nullable TypeMap map, ElementType base, ElementType oldBase, boolean objects) {
    this.map = map;
    this.base = base;
    this.oldBase = oldBase;
    this.objects = objects;
  }

  static Datatype basic(ElementType element, ElementType base, ElementType oldBase) {
    return new Datatype(TypeMap.of(element), base, oldBase, false).predefine(element.name());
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

  boolean holdsObjects() {
    return objects;
  }

  int unit() {
    return base.bytes();
  }

  int oldUnit() {
    return oldBase.bytes();
  }

  private int measure(ToLongFunction<TypeMap> quantity, int unit) {
    try {
      long value = quantity.applyAsLong(layout()) / unit;
      return value == (int) value ? (int) value : MPI.UNDEFINED;
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  private static Datatype derive(Datatype old, Function<TypeMap, TypeMap> layout) {
    try {
      return new Datatype(layout.apply(given(old).layout()), old.base, old.oldBase, old.objects);
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  private static TypeMap strided(int count, int length, long stride, TypeMap old) {
    return TypeMap.of(List.of(new TypeMap.Block(0, length, old)), count, stride);
  }

  private static TypeMap listed(
      int[] lengths, int[] displacements, long step, IntFunction<TypeMap> types) {
    if (Fault.checkArray(displacements, "displacements").length
        < Fault.checkArray(lengths, "lengths").length) {
      throw new Fault(
          ErrorClass.ARG,
          displacements.length + " displacements are too few for " + lengths.length + " blocks");
    }
    return TypeMap.of(
        IntStream.range(0, lengths.length)
            .mapToObj(i -> new TypeMap.Block(displacements[i] * step, lengths[i], types.apply(i)))
            .toList());
  }

  private static Datatype struct(
      int[] lengths, int[] displacements, Datatype[] types, Datatype base) {
    return derive(
        base,
        _ -> {
          if (Fault.checkArray(types, "datatypes").length
              < Fault.checkArray(lengths, "lengths").length) {
            throw new Fault(
                ErrorClass.ARG,
                types.length + " types are too few for " + lengths.length + " blocks");
          }
          return listed(
              lengths,
              displacements,
              base.oldUnit(),
              i -> {
                TypeMap part = given(types[i]).layout();
                if (part.size() > 0 && types[i].objects != base.objects) {
                  throw new Fault(ErrorClass.TYPE, "a struct cannot mix objects and primitives");
                }
                return part;
              });
        });
  }

  private Datatype committed() {
    commit();
    return this;
  }

  /** Returns the lower bound. */
  public int getLb() {
    return measure(TypeMap::lowerBound, unit());
  }

  /** Returns the distance from one item to the next. */
  public int getExtent() {
    return measure(TypeMap::extent, unit());
  }

  /** Returns where the data starts. */
  public int getTrueLb() {
    return measure(TypeMap::start, unit());
  }

  /** Returns how far the data reaches. */
  public int getTrueExtent() {
    return measure(TypeMap::trueExtent, unit());
  }

  /** Returns the amount of data in an item. */
  public int getSize() {
    return measure(TypeMap::size, unit());
  }

  /** As {@link #getLb}, for mpiJava 1.2. */
  public int Lb() {
    return measure(TypeMap::lowerBound, oldUnit());
  }

  /** Returns the upper bound, for mpiJava 1.2. */
  public int Ub() {
    return measure(type -> type.lowerBound() + type.extent(), oldUnit());
  }

  /** As {@link #getExtent}, for mpiJava 1.2. */
  public int Extent() {
    return measure(TypeMap::extent, oldUnit());
  }

  /** As {@link #getSize}, for mpiJava 1.2. */
  public int Size() {
    return measure(TypeMap::size, oldUnit());
  }

  /** Makes the type fit for communication. */
  public void commit() {
    try {
      layout();
      committed = true;
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  @Override
  public void free() {
    if (predefined || isNull()) {
      throw MPI.failed(
          new Fault(ErrorClass.TYPE, "cannot free a datatype that is predefined or null"));
    }
    map = null;
  }

  /** Tells whether this is a null handle. */
  public boolean isNull() {
    return map == null;
  }

  @Override
  public Datatype clone() {
    return dup();
  }

  /** Returns a copy, with the attributes. */
  public Datatype dup() {
    Datatype copy = derive(this, same -> same);
    copy.committed = committed;
    copy.attributes.copyFrom(attributes);
    return copy;
  }

  /** Returns a type of items in a row. */
  public static Datatype createContiguous(int count, Datatype oldType) {
    return derive(oldType, old -> strided(1, count, 0, old));
  }

  /** Returns a type of equal blocks whose starts are {@code stride} items apart. */
  public static Datatype createVector(int count, int blockLength, int stride, Datatype oldType) {
    return derive(oldType, old -> strided(count, blockLength, stride * old.extent(), old));
  }

  /** As {@link #createVector}, with the stride in bytes. */
  public static Datatype createHVector(int count, int blockLength, int stride, Datatype oldType) {
    return derive(oldType, old -> strided(count, blockLength, stride, old));
  }

  /** Returns a type of blocks at displacements that are counted in items. */
  public static Datatype createIndexed(int[] blockLengths, int[] displacements, Datatype oldType) {
    return derive(oldType, old -> listed(blockLengths, displacements, old.extent(), _ -> old));
  }

  /** As {@link #createIndexed}, with the displacements in bytes. */
  public static Datatype createHIndexed(int[] blockLengths, int[] displacements, Datatype oldType) {
    return derive(oldType, old -> listed(blockLengths, displacements, 1, _ -> old));
  }

  /** Returns a type of blocks of any types, at displacements in bytes. */
  public static Datatype createStruct(int[] blockLengths, int[] displacements, Datatype[] types) {
    return struct(blockLengths, displacements, types, MPI.BYTE);
  }

  /** Returns the same data with another lower bound and extent, both in bytes. */
  public static Datatype createResized(Datatype oldType, int lb, int extent) {
    return derive(oldType, old -> old.resized(lb, extent));
  }

  /** Names the type. */
  public void setName(String name) {
    this.name = CommBase.shortened(name);
  }

  /** Returns its name, which is empty until one is set. */
  public String getName() {
    return name;
  }

  /** Returns a new key for attributes. */
  public static int createKeyval() {
    try {
      return KEYS.create();
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Gives a key back. */
  public static void freeKeyval(int keyval) {
    try {
      KEYS.free(keyval);
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Caches a copy of a value, which a duplicate inherits. */
  public void setAttr(int keyval, @Nullable Object value) {
    try {
      attributes.set(keyval, value);
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Returns a cached value, or null if there is none. */
  public @Nullable Object getAttr(int keyval) {
    try {
      return attributes.get(keyval);
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Removes a cached value. */
  public void deleteAttr(int keyval) {
    try {
      attributes.delete(keyval);
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** The mpiJava 1.2 form of {@link #commit}. */
  public void Commit() {
    commit();
  }

  /** The mpiJava 1.2 form of {@link #free}. */
  public void Free() {
    free();
  }

  /** The mpiJava 1.2 form of {@link #createContiguous}. */
  public static Datatype Contiguous(int count, Datatype oldtype) {
    return createContiguous(count, oldtype).committed();
  }

  /** The mpiJava 1.2 form of {@link #createVector}. */
  public static Datatype Vector(int count, int blocklength, int stride, Datatype oldtype) {
    return createVector(count, blocklength, stride, oldtype).committed();
  }

  /** As {@link #Vector}, with the stride in elements of the array. */
  public static Datatype Hvector(int count, int blocklength, int stride, Datatype oldtype) {
    return derive(
            oldtype, old -> strided(count, blocklength, (long) stride * oldtype.oldUnit(), old))
        .committed();
  }

  /** The mpiJava 1.2 form of {@link #createIndexed}. */
  public static Datatype Indexed(int[] blocklengths, int[] displacements, Datatype oldtype) {
    return createIndexed(blocklengths, displacements, oldtype).committed();
  }

  /** As {@link #Indexed}, with the displacements in elements of the array. */
  public static Datatype Hindexed(int[] blocklengths, int[] displacements, Datatype oldtype) {
    return derive(oldtype, old -> listed(blocklengths, displacements, oldtype.oldUnit(), _ -> old))
        .committed();
  }

  /** As {@link #Hindexed}, with a type for each block. All are built from the same primitive. */
  public static Datatype Struct(int[] blocklengths, int[] displacements, Datatype[] types) {
    List<Datatype> parts =
        Arrays.stream(MPI.checkArray(types, "datatypes"))
            .filter(type -> type != null && type.map != null && type.map.size() > 0)
            .toList();
    if (parts.stream().map(type -> type.oldBase).distinct().count() > 1) {
      throw MPI.failed(
          new Fault(
              ErrorClass.TYPE, "the types of a Struct must all be built from the same primitive"));
    }
    return struct(blocklengths, displacements, types, parts.isEmpty() ? MPI.BYTE : parts.getFirst())
        .committed();
  }
}
