package io.weft.site;

import io.weft.NodeName;

/**
 * What a node knows of an authenticated peer that asks for a service.
 *
 * @param owner the owner of its ticket
 * @param mayCallBack whether the node has called it, and invited callbacks
 * @param narrower whether its ticket is a derived one that has fewer rights than the node's own
 */
public record Caller(NodeName name, String owner, boolean mayCallBack, boolean narrower) {}
