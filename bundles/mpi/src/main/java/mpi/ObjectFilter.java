package mpi;

import io.weft.internal.serial.GadgetFilter;
import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.io.ObjectInputFilter;
import java.security.CodeSource;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides which classes a message of objects may hold: what the variable's patterns say, and
 * otherwise the JDK's values and collections and the program's own classes. Other libraries are
 * left out, since an unwanted effect of deserializing usually starts in one. So are known gadgets,
 * which the program's own jar may bundle.
 */
final class ObjectFilter {
  static final String VARIABLE = "WEFT_MPI_OBJECTS";

  private static final Set<String> JDK_PACKAGES =
      Set.of(
          "java.lang",
          "java.math",
          "java.time",
          "java.util",
          "java.util.concurrent",
          "java.util.concurrent.atomic",
          "java.util.concurrent.locks");

  private final @Nullable String patterns;
  private final String programSource;

  ObjectFilter(@Nullable String patterns, Class<?> program) {
    this.patterns = patterns;
    programSource = source(program);
  }

  /** Returns the filter for one message. It tells {@code refusal} why it rejects. */
  ObjectInputFilter forMessage(int bytes, Class<?> wanted, Consumer<String> refusal) {
    ObjectInputFilter given = given();
    return info -> {
      Class<?> type = info.serialClass();
      ObjectInputFilter.Status said =
          given == null ? ObjectInputFilter.Status.UNDECIDED : given.checkInput(info);
      // A hash table has up to 8 slots for each entry, and an entry takes at least a byte.
      if (info.depth() > GadgetFilter.MAX_DEPTH || info.arrayLength() > 8L * bytes + 1024) {
        refusal.accept(
            "it is nested more than "
                + GadgetFilter.MAX_DEPTH
                + " deep, or claims an array that it cannot hold");
      } else if (said == ObjectInputFilter.Status.REJECTED) {
        refusal.accept(VARIABLE + " rejects " + (type == null ? "it" : type.getTypeName()));
      } else if (type != null
          && said != ObjectInputFilter.Status.ALLOWED
          && (!isUsual(type, wanted)
              || GadgetFilter.INSTANCE.checkInput(info) == ObjectInputFilter.Status.REJECTED)) {
        refusal.accept(
            type.getTypeName() + " is not allowed; name it in " + VARIABLE + " if you trust it");
      } else {
        return ObjectInputFilter.Status.ALLOWED;
      }
      return ObjectInputFilter.Status.REJECTED;
    };
  }

  private @Nullable ObjectInputFilter given() {
    try {
      return patterns == null ? null : ObjectInputFilter.Config.createFilter(patterns);
    } catch (IllegalArgumentException e) {
      throw new Fault(ErrorClass.ARG, VARIABLE + ": " + Text.reason(e), e);
    }
  }

  private boolean isUsual(Class<?> type, Class<?> wanted) {
    if (type.isArray()) {
      return true; // Each element is checked separately.
    }
    if (type.getModule().isNamed() && type.getName().startsWith("java")) {
      return JDK_PACKAGES.contains(type.getPackageName());
    }
    String source = source(type);
    return !source.isEmpty()
        && (source.endsWith("/") || source.equals(programSource) || source.equals(source(wanted)));
  }

  /** Returns the jar or folder that a class came from, or "" if that is not known. */
  static String source(Class<?> type) {
    CodeSource source = type.getProtectionDomain().getCodeSource();
    return source == null || source.getLocation() == null ? "" : source.getLocation().toString();
  }
}
