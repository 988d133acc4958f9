package io.weft.site;

import io.weft.NodeName;
import io.weft.internal.text.Glob;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The patterns of node names in a {@code peer} attribute or in {@code --allow}. */
record PeerPatterns(List<Entry> entries) {
  private static final Pattern PART = Pattern.compile("[a-z0-9_*?-]{1,63}");

  /** One pattern. With no site it means a name in the site of the node that asks. */
  record Entry(Glob name, @Nullable Glob site) {
    boolean matches(NodeName peer, String ownSite) {
      return (site == null ? peer.site().equals(ownSite) : site.matches(peer.site()))
          && name.matches(peer.name());
    }

    @Override
    public String toString() {
      return site == null ? name.toString() : name + "." + site;
    }
  }

  /**
   * Reads patterns that spaces or commas separate.
   *
   * @throws IllegalArgumentException if one of them could match no node
   */
  static PeerPatterns parse(String text) {
    List<Entry> entries = new ArrayList<>();
    for (String word : text.toLowerCase(Locale.ROOT).split("[\\s,]+", -1)) {
      if (!word.isEmpty()) {
        entries.add(parseEntry(word));
      }
    }
    if (entries.isEmpty()) {
      throw invalidPeer(text);
    }
    return new PeerPatterns(List.copyOf(entries));
  }

  private static Entry parseEntry(String word) {
    if (word.equals("*")) {
      return new Entry(Glob.ANY, Glob.ANY);
    }
    String[] parts = word.split("\\.", -1);
    if (parts.length > 3 || (parts.length == 3 && !parts[2].equals("weft"))) {
      throw invalidPeer(word);
    }
    for (String part : parts) {
      if (!PART.matcher(part).matches()) {
        throw invalidPeer(word);
      }
    }
    return new Entry(new Glob(parts[0]), parts.length == 1 ? null : new Glob(parts[1]));
  }

  private static IllegalArgumentException invalidPeer(String word) {
    return new IllegalArgumentException(
        "bad peer "
            + ErrorPhrases.quote(word)
            + "; expected NAME.SITE or NAME, made of letters, digits, - _ * and ?, as in *.lyon");
  }

  boolean matches(NodeName peer, String ownSite) {
    for (Entry entry : entries) {
      if (entry.matches(peer, ownSite)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public String toString() {
    return entries.stream().map(Entry::toString).collect(Collectors.joining(" "));
  }
}
