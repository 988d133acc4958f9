package io.weft.runtime.negotiate;

import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import java.io.IOException;
import java.util.function.Function;

/** Opens the branches below layers that share or move. The packages above this one supply it. */
public interface BranchOpener {
  /** Returns the task that supplies {@code slot} with paths until it is interrupted. */
  Setup.Task searchPaths(
      StackNegotiation parent,
      StackRole.Path role,
      Assembly stack,
      PathSlot slot,
      Deadline deadline);

  /** Implements {@link Setup#shareBelow} for one layer of {@code user}. */
  <T> T share(
      StackNegotiation user,
      String layerId,
      StackRole.Shared role,
      Assembly stack,
      Class<T> type,
      Function<Link, T> maker,
      Deadline deadline)
      throws IOException;
}
