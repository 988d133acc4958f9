package io.weft.mpi.coll.algorithms;

import io.weft.mpi.spi.Placement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A tree, or a forest, over the ranks of a communicator. */
final class RankTree {
  static final int NONE = -1;

  private final int[] parents;
  private final List<List<Integer>> children = new ArrayList<>();

  private RankTree(int size) {
    parents = new int[size];
    Arrays.fill(parents, NONE);
    for (int rank = 0; rank < size; rank++) {
      children.add(new ArrayList<>());
    }
  }

  /** Returns a binomial tree over some of {@code size} ranks. */
  static RankTree binomial(int size, List<Integer> ranks, int root) {
    RankTree tree = new RankTree(size);
    tree.linkBinomially(from(root, ranks));
    return tree;
  }

  static RankTree chain(int size, int root) {
    RankTree tree = new RankTree(size);
    for (int i = 1; i < size; i++) {
      tree.link((root + i - 1) % size, (root + i) % size);
    }
    return tree;
  }

  /**
   * Returns a tree that enters each site and each host once. Every other site is a child of the
   * root itself, since one more hop between sites costs more than anything inside them.
   */
  static RankTree byPlace(Placement placement, int root) {
    RankTree tree = new RankTree(placement.size());
    List<List<Integer>> sites = groups(from(root, all(placement)), placement.sites());
    sites.stream().skip(1).forEach(site -> tree.link(root, site.getFirst()));
    sites.forEach(site -> tree.linkByHost(site, placement));
    return tree;
  }

  /**
   * Returns a tree for each site, or for each host if there is one site. Its lowest rank is root.
   */
  static RankTree forEachPlace(Placement placement) {
    RankTree tree = new RankTree(placement.size());
    groups(all(placement), widest(placement)).forEach(place -> tree.linkByHost(place, placement));
    return tree;
  }

  /** Returns each rank's site, or its host if there is one site. */
  static List<Integer> widest(Placement placement) {
    return placement.siteCount() > 1 ? placement.sites() : placement.hosts();
  }

  int parent(int rank) {
    return parents[rank];
  }

  /** Returns them with the farthest, or the one with most below it, first. */
  List<Integer> children(int rank) {
    return children.get(rank);
  }

  List<Integer> roots() {
    return IntStream.range(0, parents.length)
        .filter(rank -> parents[rank] == NONE)
        .boxed()
        .toList();
  }

  /** Returns a rank and all below it, in ascending order. */
  List<Integer> subtree(int rank) {
    List<Integer> ranks = new ArrayList<>(List.of(rank));
    for (int i = 0; i < ranks.size(); i++) {
      ranks.addAll(children(ranks.get(i)));
    }
    Collections.sort(ranks);
    return ranks;
  }

  /** Says whether any rank has both a parent and a child. */
  boolean forwards() {
    return Arrays.stream(parents).anyMatch(parent -> parent != NONE && parents[parent] != NONE);
  }

  private void linkByHost(List<Integer> ranks, Placement placement) {
    List<List<Integer>> hosts = groups(ranks, placement.hosts());
    linkBinomially(hosts.stream().map(List::getFirst).toList());
    hosts.forEach(this::linkBinomially);
  }

  private void linkBinomially(List<Integer> ranks) {
    for (int i = ranks.size() - 1; i > 0; i--) {
      link(ranks.get(i - Integer.lowestOneBit(i)), ranks.get(i));
    }
  }

  private void link(int parent, int child) {
    parents[child] = parent;
    children.get(parent).add(child);
  }

  private static List<Integer> all(Placement placement) {
    return IntStream.range(0, placement.size()).boxed().toList();
  }

  private static List<Integer> from(int first, List<Integer> ranks) {
    List<Integer> rotated = new ArrayList<>(ranks);
    Collections.rotate(rotated, -ranks.indexOf(first));
    return rotated;
  }

  private static List<List<Integer>> groups(List<Integer> ranks, List<Integer> placeOf) {
    Map<Integer, List<Integer>> groups = new LinkedHashMap<>();
    for (int rank : ranks) {
      groups.computeIfAbsent(placeOf.get(rank), _ -> new ArrayList<>()).add(rank);
    }
    return List.copyOf(groups.values());
  }
}
