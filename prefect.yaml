# Scheduled editions on a Prefect work pool whose workers have longcounsel installed. See docs/scheduling.md.
name: longcounsel

# Nothing to fetch: the flow is in the installed package.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

deployments:
  - name: monthly
    entrypoint: longcounsel.flows.schedule.scheduled_edition
    # Prefect stores and shows parameters. Keys belong in the worker's environment, and run.notify_url in the config.
    parameters:
      config: "{{ $LONGCOUNSEL_CONFIG }}" # a preset, or an absolute path on the worker
      out: "{{ $LONGCOUNSEL_ROOT }}" # s3://..., or an absolute path on the worker
      carry_cues: false
    schedules:
      - cron: "0 3 1 * *"
        timezone: UTC
    # Set no concurrency limit: runs take turns by a lock in `out`.
    work_pool:
      name: longcounsel
      job_variables:
        env:
          DO_NOT_TRACK: "1"
          PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
          PREFECT_SERVER_EPHEMERAL_ENABLED: "false"
          PREFECT_CLIENT_MAX_RETRIES: "2"
