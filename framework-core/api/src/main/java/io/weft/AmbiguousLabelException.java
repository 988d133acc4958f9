package io.weft;

import java.io.IOException;
import java.util.List;

/** Several nodes have one host label, as {@code a-b.c} and {@code a.b-c} do. */
public final class AmbiguousLabelException extends IOException {
  private static final long serialVersionUID = 1;

  /** Makes one that names the nodes. */
  public AmbiguousLabelException(String label, List<String> nodes) {
    super(
        "the host name %s is ambiguous: it stands for %s; give one of them another name"
            .formatted(label, String.join(" and ", nodes)));
  }
}
