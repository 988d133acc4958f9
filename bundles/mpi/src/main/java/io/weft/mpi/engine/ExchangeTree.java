package io.weft.mpi.engine;

import io.weft.mpi.p2p.Channel;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * A binomial tree over some ranks of a channel, with member 0 for its root.
 *
 * @param me this process's number among the members
 * @param rankOf each member's rank in the channel
 */
record ExchangeTree(Channel channel, int tag, int size, int me, IntUnaryOperator rankOf) {
  /** Returns the tree over a context's local group, in which {@code root} comes first. */
  static ExchangeTree of(Context context, int root) {
    int size = context.local().size();
    return new ExchangeTree(
        context.localService,
        context.nextTag(),
        size,
        Math.floorMod(context.rank() - root, size),
        member -> (member + root) % size);
  }

  /** Gives the root the bytes of all members, in their order. */
  Exchange gather(byte[] mine) {
    Exchange steps = Exchange.of(mine);
    for (int child : children()) {
      steps = steps.then(have -> Exchange.receive(channel, child, tag).after(have));
    }
    return me == 0 ? steps : steps.then(have -> Exchange.send(channel, parent(), tag, have));
  }

  /** Gives every member the root's bytes. */
  Exchange broadcast(byte[] ofRoot) {
    Exchange steps = me == 0 ? Exchange.of(ofRoot) : Exchange.receive(channel, parent(), tag);
    for (int child : children().reversed()) {
      steps = steps.then(bytes -> Exchange.send(channel, child, tag, bytes));
    }
    return steps;
  }

  private int parent() {
    return rankOf.applyAsInt(me & (me - 1));
  }

  private List<Integer> children() {
    List<Integer> children = new ArrayList<>();
    for (int step = 1; (me & step) == 0 && me + step < size; step *= 2) {
      children.add(rankOf.applyAsInt(me + step));
    }
    return children;
  }
}
