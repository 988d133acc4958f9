package io.weft.site;

import io.weft.NodeName;

/**
 * What a node knows of an authenticated peer that asks for a service.
 *
 * @param owner the owner of its ticket
 * @param mayCallBack whether the node has called it, and invited callbacks
 */
public record Caller(NodeName name, String owner, boolean mayCallBack) {}
