package io.weft.internal.fabric;

import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.support.foreign.Function;
import io.weft.support.foreign.Library;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The versions and settings of this process that a report about a fabric needs. */
public final class FabricInventory {
  private static final Pattern LIBRARY_VARIABLE =
      Pattern.compile("(FI|UCX|PSM[23]?|HFI|MLX5|RDMAV|IBV|SLINGSHOT)_\\w+");

  /** Others may hold a job's key, so only their names are given. */
  private static final Set<String> SHOWN_VARIABLES =
      Set.of(
          "FI_PROVIDER",
          "FI_MR_CACHE_MONITOR",
          "FI_CXI_RX_MATCH_MODE",
          "FI_CXI_OFLOW_BUF_SIZE",
          "UCX_TLS",
          "UCX_NET_DEVICES",
          "UCX_IB_GID_INDEX");

  private FabricInventory() {}

  /** Returns a line for each subject. It loads no library, and reports on those that are loaded. */
  public static Map<String, String> describe() {
    Map<String, String> facts = new LinkedHashMap<>();
    facts.put("java", System.getProperty("java.vendor") + " " + Runtime.version());
    facts.put(
        "system",
        Stream.of("os.name", "os.version", "os.arch")
            .map(System::getProperty)
            .collect(Collectors.joining(" ")));
    if (Library.whyUnsupported().isPresent()) {
      return facts;
    }
    facts.put("libraries", libraries());
    OptionalLong memlock = Libc.memlockLimit();
    facts.put("memlock", memlock.isEmpty() ? "unlimited" : (memlock.getAsLong() >> 10) + " KiB");
    facts.put("variables", variables());
    List<String> adapters = RdmaAdapters.all();
    facts.put("adapters", listed(adapters));
    adapters.forEach(adapter -> facts.put(adapter, adapter(adapter)));
    return facts;
  }

  private static String libraries() {
    List<Path> loaded = loadedLibraries();
    List<String> versions = new ArrayList<>();
    find(loaded, "libc[.-].*")
        .flatMap(file -> ask(file, "gnu_get_libc_version", NativeMemory::readString))
        .ifPresent(version -> versions.add("glibc " + version));
    // It has no such function, but its file is named for the release of rdma-core.
    find(loaded, "libibverbs\\.so.*").ifPresent(file -> versions.add("" + file.getFileName()));
    find(loaded, "libucp\\.so.*")
        .flatMap(file -> ask(file, "ucp_get_version_string", NativeMemory::readString))
        .ifPresent(version -> versions.add("UCX " + version));
    find(loaded, "libfabric\\.so.*")
        .flatMap(file -> ask(file, "fi_version", word -> ((int) word >> 16) + "." + (short) word))
        .ifPresent(version -> versions.add("libfabric " + version));
    return listed(versions);
  }

  private static List<Path> loadedLibraries() {
    try {
      return Files.readAllLines(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1).stream()
          .filter(line -> line.matches("[^/]*/[ -~]*\\.so[.\\d]*"))
          .map(line -> Path.of(line.substring(line.indexOf('/'))))
          .distinct()
          .toList();
    } catch (IOException noProc) {
      return List.of();
    }
  }

  private static Optional<Path> find(List<Path> files, String pattern) {
    return files.stream().filter(file -> file.getFileName().toString().matches(pattern)).findAny();
  }

  @SuppressWarnings("restricted")
  private static Optional<String> ask(Path library, String function, LongFunction<String> text) {
    try (Arena arena = Arena.ofConfined()) {
      return SymbolLookup.libraryLookup(library, arena)
          .find(function)
          .map(entry -> text.apply(new Function(entry).call(0)));
    } catch (IllegalArgumentException removedMeanwhile) {
      return Optional.empty();
    }
  }

  private static String variables() {
    List<String> set = new ArrayList<>();
    new TreeMap<>(System.getenv())
        .forEach(
            (name, value) -> {
              if (LIBRARY_VARIABLE.matcher(name).matches()) {
                set.add(
                    name + (SHOWN_VARIABLES.contains(name) ? "=" + value : " (value withheld)"));
              }
            });
    return listed(set);
  }

  private static String adapter(String name) {
    List<String> parts = new ArrayList<>();
    RdmaAdapters.attribute(name, "hca_type").ifPresent(parts::add);
    RdmaAdapters.attribute(name, "fw_ver").ifPresent(version -> parts.add("firmware " + version));
    RdmaAdapters.attribute(name, "device/numa_node")
        .filter(node -> !node.equals("-1"))
        .ifPresent(node -> parts.add("NUMA node " + node));
    parts.add("interfaces: " + listed(RdmaAdapters.interfacesOn(name)));
    for (String port : RdmaAdapters.ports(name)) {
      String number = port.substring(name.length() + 1);
      parts.add(
          Stream.of("state", "link_layer", "rate")
              .flatMap(
                  file -> RdmaAdapters.attribute(name, "ports/" + number + "/" + file).stream())
              .map(value -> value.replaceFirst("^\\d+: ", ""))
              .collect(Collectors.joining(", ", "port " + number + ": ", "")));
    }
    return String.join("; ", parts);
  }

  private static String listed(List<String> items) {
    return items.isEmpty() ? "none" : String.join(", ", items);
  }
}
