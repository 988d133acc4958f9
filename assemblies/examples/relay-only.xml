<?xml version="1.0" encoding="UTF-8"?>
<!-- A laptop that takes no direct connections: what leaves the host goes through the rendezvous. -->
<site version="1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="../site.xsd">
  <bootstrap> <tls/> <tcp/> </bootstrap>

  <rule channel="control" use="shm unix tls/relay"/>
  <rule channel="data" use="shm unix tls/relay"/>
</site>
