package io.weft.support.foreign;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Adds variables to the C environment for the length of a call, so that child processes do not
 * inherit them afterwards. It points {@code environ} at another array: {@code setenv} would free
 * the array while other threads may be reading it.
 */
final class ProcessEnvironment {
  @SuppressWarnings("restricted")
  private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  // Nothing is freed, for the same reason. So each string and array is made once.
  private static final Map<String, Long> STRINGS = new HashMap<>();
  private static final Map<List<Long>, Long> ARRAYS = new HashMap<>();

  private static final Function GETENV = libc("getenv");
  private static final Function SETENV = libc("setenv");
  private static final Function UNSETENV = libc("unsetenv");

  /** Looked up in the whole process, since a program that embeds the JVM may have its own copy. */
  private static final long ENVIRON = libc("dlsym").call(0, string("environ"));

  private ProcessEnvironment() {}

  private static Function libc(String name) {
    return new Function(Linker.nativeLinker().defaultLookup().findOrThrow(name));
  }

  static synchronized <T> T with(List<Variable> variables, Supplier<T> call) {
    // Java takes its copy of the environment at the first use.
    Map<String, String> _ = System.getenv();
    Map<String, Long> previous = new HashMap<>();
    List<Long> entries = new ArrayList<>();
    for (Variable variable : variables) {
      long value = GETENV.call(string(variable.name()));
      if (value == 0 || variable.overrides()) {
        previous.put(variable.name(), value);
        entries.add(string(variable.name() + "=" + variable.value()));
      }
    }
    if (entries.isEmpty()) {
      return call.get();
    }
    long original = word(ENVIRON);
    for (long entry : entriesOf(original)) {
      if (!previous.containsKey(MEMORY.getString(entry).split("=", 2)[0])) {
        entries.add(entry);
      }
    }
    long extended = ARRAYS.computeIfAbsent(entries, ProcessEnvironment::array);
    MEMORY.set(JAVA_LONG, ENVIRON, extended);
    try {
      return call.get();
    } finally {
      if (word(ENVIRON) == extended && entriesOf(extended).equals(entries)) {
        MEMORY.set(JAVA_LONG, ENVIRON, original);
      } else {
        // The library has changed variables itself, which may have freed the original array.
        ARRAYS.remove(entries);
        previous.forEach(ProcessEnvironment::restore);
      }
    }
  }

  private static void restore(String name, long value) {
    if (value == 0) {
      UNSETENV.call(string(name));
    } else {
      SETENV.call(string(name), value, 1);
    }
  }

  private static List<Long> entriesOf(long array) {
    List<Long> entries = new ArrayList<>();
    for (long at = array; at != 0 && word(at) != 0; at += Long.BYTES) {
      entries.add(word(at));
    }
    return entries;
  }

  private static long word(long address) {
    return MEMORY.get(JAVA_LONG, address);
  }

  private static long array(List<Long> entries) {
    MemorySegment array = Arena.global().allocate(JAVA_LONG, entries.size() + 1L);
    for (int i = 0; i < entries.size(); i++) {
      array.setAtIndex(JAVA_LONG, i, entries.get(i));
    }
    return array.address();
  }

  private static long string(String text) {
    return STRINGS.computeIfAbsent(text, _ -> Arena.global().allocateFrom(text).address());
  }
}
