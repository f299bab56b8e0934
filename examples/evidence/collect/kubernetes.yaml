# An agent's Job, with a sidecar that delivers its evidence. Needs Kubernetes 1.29 or later.
# This has never run on a cluster. docs/evidence-collecting.md says what was checked.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: agent
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pensieve-capture
data:
  capture.toml: |
    [primary]
    url = "https://pensieve.example.com"
    token_file = "/var/run/secrets/pensieve/primary"

    [emergency]
    url = "https://emergency.example.net"
    token_file = "/var/run/secrets/pensieve/emergency"
---
apiVersion: batch/v1
kind: Job
metadata:
  name: agent
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: agent
      # Only the sidecar gets a token. Sharing processes would show it to the agent in /proc.
      automountServiceAccountToken: false
      shareProcessNamespace: false
      terminationGracePeriodSeconds: 60
      # One user for both, since the spool's files are for their owner alone.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # With this restart policy it starts before the agent, and is stopped after it.
        - name: evidence
          restartPolicy: Always
          image: registry.example.com/pensieve:0.1.0
          command: [pensieve, evidence, sidecar, /shared]
          env:
            - name: PENSIEVE_HOME
              value: /data
            - name: PENSIEVE_EVIDENCE_PROFILE
              value: /etc/pensieve/capture.toml
          startupProbe:
            exec:
              command: [test, -d, /shared/evidence/spool/inbox/sidecar]
            periodSeconds: 1
            failureThreshold: 60
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: shared, mountPath: /shared}
            - {name: outbox, mountPath: /data}
            - {name: scratch, mountPath: /tmp}
            - {name: profile, mountPath: /etc/pensieve, readOnly: true}
            - {name: tokens, mountPath: /var/run/secrets/pensieve, readOnly: true}
            # At the agent's own path, to read the commits that it makes.
            - {name: workspace, mountPath: /workspace, readOnly: true}
      containers:
        - name: agent
          # Your agent's image, with Pensieve installed in it.
          image: registry.example.com/agent:1.0.0
          command: [pensieve, wrap, --run, $(POD_NAME), --, run-agent]
          workingDir: /workspace
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: PENSIEVE_HOME
              value: /shared
            - name: PENSIEVE_EVIDENCE_PROFILE
              value: /etc/pensieve/capture.toml
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: shared, mountPath: /shared}
            - {name: profile, mountPath: /etc/pensieve, readOnly: true}
            - {name: workspace, mountPath: /workspace}
      volumes:
        - {name: shared, emptyDir: {}}
        # What is undelivered goes with the pod. A persistent volume here would keep it.
        - {name: outbox, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
        - {name: workspace, emptyDir: {}}
        - name: profile
          configMap:
            name: pensieve-capture
        - name: tokens
          projected:
            sources:
              # The audience is the sink's origin, so neither token works anywhere else.
              - serviceAccountToken:
                  path: primary
                  audience: https://pensieve.example.com
                  expirationSeconds: 600
              - serviceAccountToken:
                  path: emergency
                  audience: https://emergency.example.net
                  expirationSeconds: 600
