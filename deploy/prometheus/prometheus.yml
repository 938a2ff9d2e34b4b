global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  # The dashboards and alerts take one job to be one deployment.
  - job_name: perchcast
    authorization:
      credentials_file: /run/secrets/perchcast-token # the page's token; without it, stories have no headlines
    # While a container is down, its name is looked up outside. No host there has a name under .invalid
    # (RFC 6761), and the final dot rules out search domains, so the token goes to no other host.
    static_configs:
      - targets: ["perchcast.invalid.:8642"]
    dns_sd_configs: # it finds nothing unless the standby runs
      - { names: [standby.invalid.], type: A, port: 8642 }
