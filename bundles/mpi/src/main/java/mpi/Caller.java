package mpi;

import java.security.CodeSource;
import java.util.List;
import java.util.stream.Stream;

/**
 * How the program came into this library, from the thread's stack.
 *
 * @param call the outermost method of the library, as in {@code send}
 * @param program the class that called it
 * @param place where it did so
 */
record Caller(String call, Class<?> program, String place) {
  static Caller find() {
    List<StackWalker.StackFrame> frames =
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).walk(Stream::toList);
    int last = 0;
    for (int i = 0; i < frames.size(); i++) {
      Class<?> type = frames.get(i).getDeclaringClass();
      if (type.getPackageName().matches("mpi|io\\.weft\\.mpi\\..*")
          && source(type).equals(source(Caller.class))) {
        last = i;
      } else if (!type.getModule().isNamed()) {
        break;
      }
    }
    StackWalker.StackFrame user = frames.get(Math.min(last + 1, frames.size() - 1));
    return new Caller(
        frames.get(last).getMethodName(),
        user.getDeclaringClass(),
        user.toStackTraceElement().toString());
  }

  /** Returns the jar or folder that a class came from, or "" if that is not known. */
  static String source(Class<?> type) {
    CodeSource source = type.getProtectionDomain().getCodeSource();
    return source == null || source.getLocation() == null ? "" : source.getLocation().toString();
  }

  boolean usesOldFace() {
    return Character.isUpperCase(call.charAt(0));
  }
}
