<?xml version="1.0" encoding="UTF-8"?>
<!-- An office whose only way out is an HTTP proxy that connects to port 443 alone. -->
<site version="1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="../site.xsd">
  <settings>
    <http-proxy proxy="alice@gateway:3128" password="${PROXY_PASSWORD}"/>
  </settings>

  <!-- The proxy would refuse the ports of peers, so it is asked only for the rendezvous. -->
  <rule channel="control" use="shm unix tls/tcp tls/relay"/>
  <rule channel="data" use="shm unix tls/tcp tls/relay"/>
</site>
