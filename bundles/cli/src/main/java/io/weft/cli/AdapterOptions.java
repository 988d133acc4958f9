package io.weft.cli;

import io.weft.cli.jvm.MiddlewareAdapter;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options that add an adapter to a Java program. */
final class AdapterOptions {
  @Option(
      names = "--rmi",
      order = 10,
      description = "Run the program's RMI registries, objects and callbacks over Weft.")
  boolean rmi;

  @Option(
      names = "--corba",
      order = 11,
      description = "Give the program JacORB, with references that carry node names.")
  boolean corba;

  List<MiddlewareAdapter> chosen() {
    List<MiddlewareAdapter> adapters = new ArrayList<>();
    if (rmi) {
      adapters.add(MiddlewareAdapter.RMI);
    }
    if (corba) {
      adapters.add(MiddlewareAdapter.CORBA);
    }
    return adapters;
  }
}
