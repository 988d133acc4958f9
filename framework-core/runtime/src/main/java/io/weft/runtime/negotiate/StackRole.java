package io.weft.runtime.negotiate;

import io.weft.Attempt;
import io.weft.runtime.signal.FailedAttempt;
import io.weft.runtime.signal.Signal;
import io.weft.spi.Assembly;
import java.net.ProtocolException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a negotiated stack is for. A <i>branch</i> is the lower part of an assembly that is
 * negotiated separately from the layers above it: a shared link or a path.
 */
public sealed interface StackRole {

  // How a proposal's parent field marks the branches that belong to no stack.
  long WIRE_SHARED = 0;
  long WIRE_TRIAL = -1;

  /** A complete assembly, for a connection or a control channel. No layer is above it. */
  record Whole(List<Assembly.Layer> above) implements StackRole {
    public static final Whole INSTANCE = new Whole(List.of());
  }

  /** A link that many connections are multiplexed on. */
  record Shared(List<Assembly.Layer> above) implements StackRole {}

  /** A network path for one layer of the stack {@code parent}, until another path replaces it. */
  record Path(List<Assembly.Layer> above, long parent, String layerId) implements StackRole {}

  /** A path that is opened only to see whether it works. */
  record TrialPath(List<Assembly.Layer> above) implements StackRole {}

  /** Returns the layers of the whole assembly that are above this stack, top first. */
  List<Assembly.Layer> above();

  static StackRole proposed(Signal.Propose propose, Assembly whole) throws ProtocolException {
    if (propose.above() >= whole.layers().size()) {
      throw new ProtocolException("the proposed branch has no layer");
    }
    if (propose.above() == 0) {
      return Whole.INSTANCE;
    }
    List<Assembly.Layer> above = whole.layers().subList(0, propose.above());
    if (propose.parent() == WIRE_SHARED) {
      return new Shared(above);
    }
    return propose.parent() == WIRE_TRIAL
        ? new TrialPath(above)
        : new Path(above, propose.parent(), propose.parentLayerId());
  }

  /** Returns the parent field of this stack's proposal. */
  default long wireParent() {
    return switch (this) {
      case Whole _, Shared _ -> WIRE_SHARED;
      case TrialPath _ -> WIRE_TRIAL;
      case Path path -> path.parent();
    };
  }

  default boolean isBranch() {
    return !above().isEmpty();
  }

  default boolean isPath() {
    return this instanceof Path || this instanceof TrialPath;
  }

  /**
   * Returns the layers above a branch that begins below the first {@code depth} of {@code stack}.
   */
  default List<Assembly.Layer> layersAbove(Assembly stack, int depth) {
    return over(stack).layers().subList(0, above().size() + depth);
  }

  /** Returns the whole assembly, which is what the rules judge and users see. */
  default Assembly over(Assembly stack) {
    return isBranch()
        ? new Assembly(Stream.concat(above().stream(), stack.layers().stream()).toList())
        : stack;
  }

  /** Returns the part of {@code whole} that has this role, if its top layers match. */
  default Optional<Assembly> within(Assembly whole) {
    return isBranch() ? below(above(), whole) : Optional.of(whole);
  }

  /** Returns the rest of {@code whole}, if it begins with the layers {@code top}. */
  static Optional<Assembly> below(List<Assembly.Layer> top, Assembly whole) {
    List<Assembly.Layer> layers = whole.layers();
    return layers.size() > top.size() && layers.subList(0, top.size()).equals(top)
        ? Optional.of(new Assembly(layers.subList(top.size(), layers.size())))
        : Optional.empty();
  }

  /** Gives attempts that were made here the names of their whole assemblies. */
  default List<Attempt> withWholeAssemblies(List<Attempt> attempts) {
    return attempts.stream()
        .<Attempt>map(
            one ->
                new FailedAttempt(
                    over(Assembly.parse(one.assembly())).toString(), one.reason(), one.time()))
        .toList();
  }
}
