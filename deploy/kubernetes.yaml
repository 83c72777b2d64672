# A cluster for the Dask Kubernetes operator, with mutual TLS (see dask.yaml).
# Push the image to your registry, put its name in both `image` fields, and then:
#
#   ./make-certificates.sh certificates
#   for role in scheduler worker; do
#     kubectl create secret generic "dmc-$role" --from-file=certificates/ca.pem \
#       --from-file="certificates/$role.pem" --from-file="certificates/$role.key"
#   done
#   kubectl apply -f kubernetes.yaml
#   kubectl port-forward service/dmc-scheduler 8786      # the cluster is at tls://127.0.0.1:8786
#
# Resize it with scale-kubernetes.sh: lowering `replicas` alone, or a DaskAutoscaler, does not work.
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: dmc
spec:
  scheduler:
    spec:
      automountServiceAccountToken: false
      securityContext: &pod-security
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scheduler
          image: registry.example.org/dmc:0.2.0
          args: [dask, scheduler, --protocol=tls, --no-dashboard, "--dashboard-address=127.0.0.1:0"]
          ports:
            - {name: tcp-comm, containerPort: 8786, protocol: TCP}
          readinessProbe:
            tcpSocket: {port: tcp-comm}
            periodSeconds: 30
          resources:
            # The matrix passes through the scheduler on its way to the first worker.
            requests: {cpu: "1", memory: 8Gi}
          securityContext: &container-security
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts: &tls
            - {name: tls, mountPath: /run/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: dmc-scheduler, defaultMode: 288} # 0440
    service:
      type: ClusterIP
      selector:
        dask.org/cluster-name: dmc
        dask.org/component: scheduler
      ports:
        - {name: tcp-comm, protocol: TCP, port: 8786, targetPort: tcp-comm}
  worker:
    replicas: 4
    spec:
      automountServiceAccountToken: false
      securityContext: *pod-security
      containers:
        - name: worker
          image: registry.example.org/dmc:0.2.0
          # A worker's threads share one copy of the matrix.
          args:
            - dask
            - worker
            - --name=$(DASK_WORKER_NAME)
            - --protocol=tls
            - --nthreads=8
            - --no-dashboard
            - --dashboard-address=127.0.0.1:0
          env:
            # The operator would set a tcp:// address.
            - {name: DASK_SCHEDULER_ADDRESS, value: "tls://dmc-scheduler:8786"}
          resources:
            requests: {cpu: "8", memory: 8Gi}
            limits: {memory: 8Gi}
          securityContext: *container-security
          volumeMounts: *tls
      volumes:
        - name: tls
          secret: {secretName: dmc-worker, defaultMode: 288}
