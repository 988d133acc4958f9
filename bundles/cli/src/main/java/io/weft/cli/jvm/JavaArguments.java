package io.weft.cli.jvm;

import io.weft.ConfigException;
import io.weft.cli.shell.Terminal;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import org.jspecify.annotations.Nullable;

/** The arguments of {@code java}, taken apart so that the class path can be extended. */
final class JavaArguments {
  private static final Set<String> CLASS_PATH_OPTIONS = Set.of("-cp", "-classpath", "--class-path");

  /** Options whose value is the next argument, which is therefore not the main class. */
  private static final Set<String> OPTIONS_WITH_VALUE =
      Set.of(
          "-p",
          "--module-path",
          "--upgrade-module-path",
          "--add-modules",
          "--limit-modules",
          "--add-exports",
          "--add-opens",
          "--add-reads",
          "--patch-module",
          "--enable-native-access",
          "-d",
          "--describe-module",
          "--source");

  private final Deque<String> rest;
  private final List<String> options = new ArrayList<>();
  private String classPath;

  private JavaArguments(List<String> args, String classPath) {
    this.rest = new ArrayDeque<>(args);
    this.classPath = classPath;
  }

  /**
   * Reads the arguments, and the files that they name.
   *
   * @param variable the value of {@code CLASSPATH}
   */
  static JavaArguments parse(List<String> args, @Nullable String variable) throws ConfigException {
    JavaArguments parsed = new JavaArguments(args, variable == null ? "." : variable);
    parsed.takeOptions();
    return parsed;
  }

  /** Returns the options of the JVM, without the class path. */
  List<String> options() {
    return List.copyOf(options);
  }

  /** Returns the user's class path. */
  String classPath() {
    return classPath;
  }

  /** Returns the main class, the source file or the option that names a module, if there is one. */
  String main() {
    return rest.isEmpty() ? "" : rest.getFirst();
  }

  /** Returns the arguments with one {@code -cp}, in which the user's entries are between these. */
  List<String> between(List<Path> ahead, List<Path> behind) {
    StringJoiner entries = new StringJoiner(File.pathSeparator);
    ahead.forEach(entry -> entries.add(entry.toString()));
    entries.add(classPath);
    behind.forEach(entry -> entries.add(entry.toString()));
    List<String> result = new ArrayList<>(options);
    result.addAll(List.of("-cp", entries.toString()));
    result.addAll(rest);
    return result;
  }

  /** Stops at the main class, jar or module, since the rest are the program's arguments. */
  private void takeOptions() throws ConfigException {
    boolean jar = false;
    int ownArguments = rest.size();
    while (!rest.isEmpty()) {
      // As with java, one argument file cannot name another.
      boolean fromFile = rest.size() > ownArguments;
      ownArguments = Math.min(ownArguments, rest.size() - (fromFile ? 0 : 1));
      String arg = rest.removeFirst();
      if (!fromFile && arg.startsWith("@") && !arg.startsWith("@@")) {
        ArgumentFile.read(Path.of(arg.substring(1))).reversed().forEach(rest::addFirst);
      } else if (CLASS_PATH_OPTIONS.contains(arg)) {
        classPath = valueOf(arg);
      } else if (arg.startsWith("--class-path=")) {
        classPath = arg.substring("--class-path=".length());
      } else if (OPTIONS_WITH_VALUE.contains(arg)) {
        options.addAll(List.of(arg, valueOf(arg)));
      } else if (arg.equals("-jar")) {
        jar = true;
      } else if (arg.startsWith("-") && !arg.matches("-m|--module(=.*)?")) {
        options.add(arg);
      } else {
        rest.addFirst(jar ? openJar(arg) : arg);
        return;
      }
    }
    if (jar) {
      throw new ConfigException("-jar needs a file");
    }
  }

  private String valueOf(String option) throws ConfigException {
    if (rest.isEmpty()) {
      throw new ConfigException(option + " needs a value");
    }
    return rest.removeFirst();
  }

  /** Applies a jar's manifest and returns its main class, since {@code -jar} would ignore -cp. */
  private String openJar(String file) throws ConfigException {
    Manifest manifest;
    try (JarFile jar = new JarFile(file, false)) {
      manifest = jar.getManifest();
    } catch (IOException e) {
      throw new ConfigException("cannot read the jar " + file + ": " + Terminal.explain(e), e);
    }
    Attributes headers = manifest == null ? new Attributes() : manifest.getMainAttributes();
    String mainClass = headers.getValue("Main-Class");
    if (mainClass == null) {
      throw new ConfigException(file + " names no Main-Class: use -cp " + file + " CLASS");
    }
    for (String header : List.of("Add-Exports", "Add-Opens")) {
      String packages = headers.getValue(header);
      for (String name : (packages == null ? "" : packages).split("\\s+", -1)) {
        if (!name.isEmpty()) {
          options.add("--" + header.toLowerCase(Locale.ROOT) + "=" + name + "=ALL-UNNAMED");
        }
      }
    }
    classPath = file;
    return mainClass.strip();
  }
}
