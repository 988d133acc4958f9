package io.weft.runtime.negotiate;

import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Setup;
import java.io.IOException;

/** Opens the branches below layers that share or move. The packages above this one supply it. */
public interface BranchOpener {
  /** Returns the task that supplies {@code slot} with paths until it is interrupted. */
  Setup.Task searchPaths(
      StackNegotiation parent,
      StackRole.Path role,
      Assembly stack,
      PathSlot slot,
      Deadline deadline);

  /** Adds {@code user} to a shared link for one of its layers. The link may still be opening. */
  SharedLink joinSharedLink(
      StackNegotiation user, String layerId, StackRole role, Assembly stack, Deadline deadline)
      throws IOException;
}
