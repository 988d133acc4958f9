<?xml version="1.0" encoding="UTF-8"?>
<!-- Format 1. Every later version must read this file, unchanged, with the same meaning. -->
<site version="1">
  <settings>
    <tcp ports="20000-20100"/>
    <shm dir="${HOME}/mémoire vive"/>
    <socks proxy="gateway:1080" user="me" password="$${plain}" direct="10.0.0.0/8"/>
    <http-proxy proxy="http://gateway:3128"/>
    <ssh host="me@login" options="-i ${HOME}/.ssh/grid"/>
    <resume patience="90s" buffer="16m"/>
    <mux memory="128m"/>
  </settings>
  <bootstrap> <tls/> <http-proxy/> </bootstrap>
  <assembly name="bulk">
    <zstd level="3"/> <parallel lanes="8"/> <tls/> <tcp/>
  </assembly>
  <rule peer="*.lyon" service="files" use="bulk auto"/>
  <rule peer="?* backup.paris" if-exists="/" use="shm:size=1m lz4/tls/tcp deflate:level=1/tls/relay"/>
  <rule channel="control" peer="*.lyon" use="tls/tcp"/>
  <allow service="files" peer="*.lyon"/>
  <collectives tune="bcast:@ring"/>
</site>
