apiVersion: 1
providers:
  - name: Perchcast
    folder: Perchcast
    type: file
    options:
      path: /etc/grafana/dashboards
