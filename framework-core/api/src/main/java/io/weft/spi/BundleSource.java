package io.weft.spi;

import java.util.List;

/** An OSGi service through which the runtime reaches whoever installs plug-ins. */
public interface BundleSource {
  /** Installs what has appeared and removes what has gone, before it returns. */
  void refresh();

  /** Returns one line for each file that could not be installed or started. */
  List<String> problems();
}
