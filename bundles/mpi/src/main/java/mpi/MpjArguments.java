package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.reflect.AccessFlag;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The three arguments that MPJ Express's launcher puts before a program's own: the rank, a file and
 * a device. Many programs skip them by index. Init cannot add them, so it finds such a program by
 * its bytecode and refuses to run it on the wrong values.
 */
final class MpjArguments {
  private static final int COUNT = 3;
  private static final Set<String> DEVICES = Set.of("smpdev", "niodev", "mxdev", "native");

  private MpjArguments() {}

  static boolean arePresent(String @Nullable [] args) {
    return args != null
        && args.length >= COUNT
        && args[0] != null
        && args[0].matches("\\d+")
        && args[2] != null
        && DEVICES.contains(args[2]);
  }

  /** Returns the program's own arguments. */
  static String[] strip(String[] args) {
    return arePresent(args) ? Arrays.copyOfRange(args, COUNT, args.length) : args;
  }

  /** Fails if they are absent, and a method of the program on the stack skips them. */
  static void check(String @Nullable [] args, Class<?> program) {
    if (args == null || args.length == 0 || arePresent(args)) {
      return;
    }
    Set<Integer> read = new HashSet<>();
    List<StackWalker.StackFrame> frames =
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).walk(Stream::toList);
    String source = ObjectFilter.source(program);
    for (StackWalker.StackFrame frame : frames) {
      if (ObjectFilter.source(frame.getDeclaringClass()).equals(source)
          && !frame.getDeclaringClass().getModule().isNamed()
          && frame.getDeclaringClass() != MpjArguments.class
          && frame.getDescriptor().contains("[Ljava/lang/String;")) {
        addIndexes(frame, read);
      }
    }
    // MPJ Express programs do read the rank, and seldom the file or the device.
    if (read.stream().anyMatch(index -> index >= COUNT) && !read.containsAll(Set.of(1, 2))) {
      throw new Fault(
          ErrorClass.ARG,
          "the program reads its arguments from args[3] on, as under MPJ Express: put the three"
              + " words \"0 weft niodev\" before them, or use the array that MPI.Init returns");
    }
  }

  private static void addIndexes(StackWalker.StackFrame frame, Set<Integer> read) {
    Class<?> type = frame.getDeclaringClass();
    String file = "/" + type.getName().replace('.', '/') + ".class";
    try (InputStream in = type.getResourceAsStream(file)) {
      ClassModel model = in == null ? null : ClassFile.of().parse(in.readAllBytes());
      if (model == null || usesOpenMpiNames(model)) {
        return;
      }
      for (MethodModel method : model.methods()) {
        if (method.methodName().equalsString(frame.getMethodName())
            && method.methodType().equalsString(frame.getDescriptor())) {
          addIndexes(method, read);
        }
      }
    } catch (IOException | IllegalArgumentException unreadable) {
      // Nothing is known of this method, so the program runs.
    }
  }

  /** Adds the constant indexes, and the first of each loop, until the array is replaced. */
  private static void addIndexes(MethodModel method, Set<Integer> read) {
    int array = slotOfArguments(method);
    List<Instruction> code =
        method.code().stream()
            .flatMap(body -> body.elementStream())
            .filter(Instruction.class::isInstance)
            .map(Instruction.class::cast)
            .toList();
    Map<Integer, Integer> constants = new HashMap<>();
    for (int i = 1; i + 1 < code.size(); i++) {
      Instruction previous = code.get(i - 1);
      if (code.get(i) instanceof StoreInstruction store) {
        if (store.slot() == array) {
          return;
        }
        constants.compute(store.slot(), (_, _) -> value(previous, Map.of()));
      } else if (previous instanceof LoadInstruction load && load.slot() == array) {
        Integer index = value(code.get(i), constants);
        Instruction next = code.get(i + 1);
        boolean range = next instanceof LoadInstruction end && end.slot() == array;
        if (index != null && (range || next.opcode() == Opcode.AALOAD)) {
          read.add(index);
        }
      }
    }
  }

  private static boolean usesOpenMpiNames(ClassModel model) {
    for (PoolEntry entry : model.constantPool()) {
      if (entry instanceof MemberRefEntry member
          && member.owner().asInternalName().startsWith("mpi/")
          && member.name().equalsString("getRank")) {
        return true;
      }
    }
    return false;
  }

  private static int slotOfArguments(MethodModel method) {
    int slot = method.flags().has(AccessFlag.STATIC) ? 0 : 1;
    for (ClassDesc parameter : method.methodTypeSymbol().parameterList()) {
      if (parameter.equals(ConstantDescs.CD_String.arrayType())) {
        return slot;
      }
      slot += TypeKind.from(parameter).slotSize();
    }
    return -1;
  }

  private static @Nullable Integer value(Instruction instruction, Map<Integer, Integer> constants) {
    return switch (instruction) {
      case ConstantInstruction constant when constant.constantValue() instanceof Integer number ->
          number;
      case LoadInstruction load -> constants.get(load.slot());
      default -> null;
    };
  }
}
