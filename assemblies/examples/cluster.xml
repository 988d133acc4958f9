<?xml version="1.0" encoding="UTF-8"?>
<!-- A cluster whose own network is trusted: no TLS inside the site, and TLS to all others. -->
<site version="1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="../site.xsd">
  <settings>
    <tcp ports="20000-20100"/> <!-- the range that the firewall leaves open -->
    <shm dir="/dev/shm"/>
  </settings>

  <assembly name="big-window">
    <shm size="1m"/>
  </assembly>

  <!-- A pattern without a dot means this site, so ?* is every node in it.
       Across a NAT or a gateway, tcp is refused and auto serves. -->
  <rule peer="?*" use="big-window tcp auto"/>
</site>
