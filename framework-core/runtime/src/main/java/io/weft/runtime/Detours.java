package io.weft.runtime;

import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Setup;
import io.weft.support.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The other stacks that a layer can open below itself, when it moves a stream to a new path. */
final class Detours {
  // The message by which both ends make sure that they open the same.
  private static final int DETOUR = 1;
  private static final int ASSEMBLY = 1;
  private static final int WIRE_VERSION = 2;

  private Detours() {}

  /** Returns {@link Setup#alternatives} for the layer at {@code index} of {@code current}. */
  static List<Assembly> below(Conversation conversation, Assembly current, int index) {
    List<Assembly.Layer> above = current.layers().subList(0, index + 1);
    List<Assembly> listed =
        conversation.fixed
            ? List.of()
            : conversation.broker.local.policy().candidates(conversation.request);
    return Stream.concat(listed.stream(), Stream.of(current))
        .map(Assembly::layers)
        .filter(layers -> layers.size() > above.size())
        .filter(layers -> layers.subList(0, above.size()).equals(above))
        .map(layers -> new Assembly(layers.subList(above.size(), layers.size())))
        .distinct()
        .toList();
  }

  static Assembly replaceBelow(Assembly current, int index, Assembly stack) {
    List<Assembly.Layer> layers = new ArrayList<>(current.layers().subList(0, index + 1));
    layers.addAll(stack.layers());
    return new Assembly(layers);
  }

  /** Checks a whole assembly against this node's rules, and against what the peer is opening. */
  static Plan agree(Conversation conversation, Assembly whole, String path, Deadline deadline)
      throws IOException {
    if (conversation.fixed && !whole.equals(conversation.plan.assembly())) {
      throw new IOException("only " + conversation.plan.assembly() + " may be used");
    }
    Optional<String> unlisted =
        conversation.fixed
            ? Optional.empty()
            : conversation.broker.local.policy().whyUnlisted(conversation.request, whole);
    if (unlisted.isPresent()) {
      throw new IOException(unlisted.get());
    }
    Plan plan = conversation.broker.plan(conversation.request, whole);
    FieldWriter mine = new FieldWriter(DETOUR).text(ASSEMBLY, whole.toString());
    plan.wireVersions().forEach(version -> mine.text(WIRE_VERSION, version));
    conversation.send(path, mine.toBytes());
    Fields theirs = Fields.parse(conversation.receive(path, deadline));
    if (!theirs.text(ASSEMBLY).equals(whole.toString())) {
      throw new ProtocolException("the other end opens " + Text.printable(theirs.text(ASSEMBLY)));
    }
    plan.checkWireVersions(theirs.texts(WIRE_VERSION));
    return plan;
  }
}
