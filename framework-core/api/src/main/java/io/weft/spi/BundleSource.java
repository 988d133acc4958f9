package io.weft.spi;

import java.util.List;

/** An OSGi service through which the runtime asks the launcher to rescan the plug-in folder. */
public interface BundleSource {
  /** Installs what has appeared and removes what has gone, before it returns. */
  void refresh();

  /** Returns one line for each file that could not be installed or started. */
  List<String> problems();
}
