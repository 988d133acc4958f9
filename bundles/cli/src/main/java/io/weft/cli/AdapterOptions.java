package io.weft.cli;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options that add an adapter to a Java program. */
final class AdapterOptions {
  @Option(
      names = "--rmi",
      order = 10,
      description = "Put the program's RMI registries, objects and callbacks on the grid.")
  boolean rmi;

  List<Adapter> chosen() {
    List<Adapter> adapters = new ArrayList<>();
    if (rmi) {
      adapters.add(Adapter.RMI);
    }
    return adapters;
  }
}
