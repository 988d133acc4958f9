package io.weft.runtime;

import io.weft.Attempt;
import io.weft.spi.Assembly;
import java.net.ProtocolException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where a stack stands. A <i>branch</i> is the lower part of an assembly, negotiated by itself. It
 * is either a path, which serves one layer of its parent for a time, or a trunk, which many share.
 *
 * @param above the layers that it serves, top first; none if it is no branch
 * @param parent the conversation that a path belongs to, {@link #TRIAL}, or else 0
 * @param layer which of the parent's layers that is
 */
record Mount(List<Assembly.Layer> above, long parent, String layer) {
  static final Mount NONE = new Mount(List.of(), 0, "");

  /** The parent of a path that is opened only to see whether it works. */
  static final long TRIAL = -1;

  static Mount proposed(Signal.Propose propose, Assembly whole) throws ProtocolException {
    if (propose.above() >= whole.layers().size()) {
      throw new ProtocolException("the proposed branch has no layer");
    }
    return propose.above() == 0
        ? NONE
        : new Mount(
            whole.layers().subList(0, propose.above()), propose.parent(), propose.parentPath());
  }

  boolean isBranch() {
    return !above.isEmpty();
  }

  boolean isPath() {
    return parent != 0;
  }

  /** Returns the mount of a branch below the first {@code depth} layers of {@code stack}. */
  Mount below(Assembly stack, int depth, long parent, String layer) {
    return new Mount(over(stack).layers().subList(0, above.size() + depth), parent, layer);
  }

  /** Returns the whole assembly, which is what rules and people speak of. */
  Assembly over(Assembly stack) {
    return isBranch()
        ? new Assembly(Stream.concat(above.stream(), stack.layers().stream()).toList())
        : stack;
  }

  /** Returns the stack that would stand here in {@code whole}, if that starts as this does. */
  Optional<Assembly> within(Assembly whole) {
    if (!isBranch()) {
      return Optional.of(whole);
    }
    List<Assembly.Layer> layers = whole.layers();
    return layers.size() > above.size() && layers.subList(0, above.size()).equals(above)
        ? Optional.of(new Assembly(layers.subList(above.size(), layers.size())))
        : Optional.empty();
  }

  /** Gives attempts that were made here the names of their whole assemblies. */
  List<Attempt> name(List<Attempt> attempts) {
    return attempts.stream()
        .<Attempt>map(
            one ->
                new Loser(
                    over(Assembly.parse(one.assembly())).toString(), one.reason(), one.time()))
        .toList();
  }
}
