apiVersion: v2
name: perchcast
description: Streaming topic discovery for broadcast transcripts, beside an existing Kafka
type: application
version: 0.1.0
appVersion: 0.1.0
