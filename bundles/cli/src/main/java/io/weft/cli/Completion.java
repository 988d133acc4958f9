package io.weft.cli;

import picocli.AutoComplete;

/** Prints the archive's completion script for bash and zsh. */
final class Completion {
  private Completion() {}

  public static void main(String[] args) {
    System.out.print(AutoComplete.bash("weft", new Commands().parser()));
  }
}
