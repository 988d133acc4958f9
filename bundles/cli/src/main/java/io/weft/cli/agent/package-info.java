/** The agent: a node, its private local socket and the services that it hosts, and its clients. */
@NullMarked
package io.weft.cli.agent;

import org.jspecify.annotations.NullMarked;
