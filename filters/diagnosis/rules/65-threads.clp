;;; Threads that wait for each other, or for a core.

(deftemplate teams "OpenMP's." (slot size) (slot regions))   ; the largest, and how many there were

(deftemplate new-threads "Those that the program starts." (slot count) (slot unrecorded)
   (slot queueing))                  ; for a core; 0 in a part of a run

(deftemplate thread-loss "One kind of loss on all nodes, with its costliest place."
   ;; imbalance: waits at barriers and for tasks. serial: computing while a pool is idle. lock: waits for locks.
   ;; overhead: the runtime's own time in regions and barriers, and all waiting in those too tiny to record singly.
   ;; starts: the time in pthread_create.
   ;; parked: working threads wait for others on conditions and semaphores. The run's time does not include it.
   (slot kind) (slot time) (slot nodes)
   (slot name) (slot site) (slot after)   ; the call; for serial, the computing, as in a place
   (slot setting)                    ; its name in whatif/
   (slot share) (slot site-time) (slot count)   ; its part of the loss, and how often that arose
   (slot routine) (slot routine-place)    ; the latter only if samples show it
   (slot from) (slot until))

(deftemplate shared-cores "Nodes that have fewer cores than working threads."
   (slot time) (slot nodes)
   (slot gain)                       ; under cores=own, unless they are a team
   (slot threads) (slot cores) (slot host-cores))   ; of the one that loses most. The threads are a team's, else 0.

(defglobal ?*region-cost* = 50e-6)   ; a slower region or barrier has waited for a core, or slept

(deffunction at-one-site (?loss)
   (> (of ?loss share) 0.8))

(deffunction other-sites (?loss)
   (if-else (at-one-site ?loss) ""
      (str-cat " " (human-percent (- 1 (of ?loss share))) " of this loss arises at other sites.")))

(deffunction in-routine (?loss)
   (bind ?routine (of ?loss routine))
   (if-else (eq ?routine "") "" (str-cat ", in " (human-routine ?routine))))

(deffunction where-in (?loss)
   (str-cat (if-else (eq (of ?loss site) "") "" ",") (at (of ?loss site)) (in-routine ?loss)))

(deffunction each-time (?loss)
   (human-time (ratio (of ?loss site-time) (of ?loss count))))

(deffunction report-threads (?loss ?cause ?says ?detail ?advice ?whatif ?premise)
   (assert (finding (cause ?cause) (time (of ?loss time)) (nodes (of ?loss nodes)) (site (of ?loss site))
      (routine (of ?loss routine)) (says ?says) (detail (str-cat ?detail (other-sites ?loss))) (advice ?advice)
      (whatif ?whatif) (premise ?premise) (from (of ?loss from)) (until (of ?loss until)))))

(deffunction report-half-sure "Small regions, whose fix has a cost of its own." (?loss ?says ?detail ?advice ?whatif ?premise)
   (bind ?finding (report-threads ?loss small-regions ?says ?detail ?advice ?whatif ?premise))
   (modify ?finding (sure 0.5)))

(defrule unrecorded-threads "A few may only start after the end of a window."
   (declare (salience ?*tell*))
   (run (nodes ?n))
   (new-threads (count ?count) (unrecorded ?lost&:(> ?lost (max (/ ?count 10) (* 64 ?n)))))
   =>
   (assert (left-out)
      (preface (order 10) (text (str-cat "The program starts " (counted ?count "thread") ", and " (human-count ?lost)
         " of them were not recorded (see info). What follows leaves their work out, so its gains are too low.")))))

(deffunction more-cores (?count)
   (str-cat "`mpirun --map-by slot:PE=" ?count "` or `--bind-to none` with Open MPI, `-bind-to core:" ?count
      "` with MPICH, `srun --cpus-per-task=" ?count "` with Slurm."))

(deffunction report-sharing (?shared ?who ?advice ?whatif ?premise ?sure)
   (bind ?cores (of ?shared cores))
   (bind ?all (of ?shared host-cores))
   (bind ?full (any-factp ((?host host)) (and (= ?host:rank 1) (>= (* ?host:crowd ?cores) ?host:cores 1))))
   (assert (threads-crowded)
      (finding (cause shared-core) (time (of ?shared time)) (nodes (of ?shared nodes))
         (says (str-cat "is lost to threads that share " (if-else (= ?cores 1) "a core" "cores") " on " (who (of ?shared nodes))))
         (detail (str-cat ?who
            (if-else (< ?cores ?all) (str-cat " bound to " (counted ?cores "core") " of the host's " ?all)
                                     (str-cat " on " (counted ?cores "core")))
            ", so they take turns."
            (if-else (and ?full (< ?cores ?all)) (worded " Other nodes have the rest, so a gain needs more hosts.") "")))
         (routine (if-else (any-factp ((?hot hotspot)) TRUE) (do-for-fact ((?hot hotspot)) TRUE ?hot:name) ""))
         (advice ?advice) (whatif ?whatif) (premise ?premise) (sure ?sure))))

(defrule shared-core "Such threads wait for each other whatever the program does, so nothing else is said of them."
   (declare (salience (+ ?*tell* 1)))
   (least ? ?least)
   ?shared <- (shared-cores (time ?time&:(>= ?time ?least)) (threads ?threads&~0) (cores ?cores) (host-cores ?all))
   =>
   (bind ?bound (< ?cores ?all))
   (report-sharing ?shared (str-cat "A team of " ?threads " threads is")
      (if-else ?bound (str-cat "give each rank " ?threads " cores: " (more-cores ?threads))
         (str-cat "run fewer threads: OMP_NUM_THREADS=" ?cores " at most."))
      (if-else ?bound (format nil "teams=%.3f" (/ ?threads ?cores)) "")
      "With a core for each thread, and even shares" 0.5))

(defrule shared-core-without-team
   "Threads that take turns at a lock queue too, to no harm. On all the host's cores, fewer would be no quicker."
   (declare (salience (+ ?*tell* 1)))
   (least ? ?least)
   ?shared <- (shared-cores (time ?time&:(>= ?time ?least)) (threads 0) (cores ?cores) (host-cores ?all) (gain ?gain))
   (run (span ?span&:(>= ?gain (* 0.5 ?*least* ?span))))
   =>
   (if (< ?cores ?all)
    then (report-sharing ?shared "The threads that the program starts are"
            (str-cat "give each rank a core for each of its N working threads: " (more-cores N))
            "cores=own" "With a core for each thread" 0.8)
    else (assert (threads-crowded) (left-out)
            (note (order 1) (text (str-cat "The program runs more threads than the host's " (counted ?all "core")
               ", so they take turns, and their waits for each other say little."))))))

(defrule host-full-of-threads "Their waits for each other then say little. A preface tells of it."
   (declare (salience (+ ?*tell* 1)))
   (least ? ?)
   (test (full-of-threads))
   =>
   (assert (threads-crowded)))

(defrule queueing-threads "Their node has cores enough. A thread that has not begun counts nowhere else."
   (declare (salience ?*tell*))
   (run (time ?time))
   (new-threads (queueing ?queueing&:(> ?queueing (* (- 1 ?*healthy*) ?time))))
   (not (shared-cores))
   (test (not (crowded)))
   =>
   (assert (left-out)
      (note (order 1) (text (str-cat "The threads that the program starts also queue for a core, for "
         (human-time ?queueing) " in all. Other jobs have the cores, or the kernel leaves new threads on their starter's. "
         "Threads that are kept, and bound to a core each, would not.")))))

(deffunction of-crew "Whether a thread awaits in this call those that it has set to work." (?name)
   (not (or (str-index "omp_" ?name) (eq ?name "pthread_barrier_wait"))))

(defrule thread-imbalance "Threads that are started or woken often begin on one core, which makes for chance delays."
   (declare (salience ?*tell*))
   (least ?share ?least)
   (not (threads-crowded))
   (not (shared-cores (cores 1) (threads 0)))
   ?loss <- (thread-loss (kind imbalance) (time ?time&:(>= ?time ?least)) (name ?name) (site ?site) (routine-place ?place))
   (test (or (not (of-crew ?name)) (>= ?time (* ?least (/ ?*least-crowded* ?share)))))
   =>
   (bind ?tasks (eq ?name "omp_taskwait"))
   (bind ?crew (of-crew ?name))
   (report-threads ?loss thread-imbalance
      (str-cat "is lost to uneven work among threads, "
         (switch ?name (case "omp_join" then "in the parallel region") (case "omp_taskwait" then "in the tasks awaited")
            (case "pthread_join" then "which are joined")
            (default (if-else ?crew "which are awaited" "before the barrier")))
         (at ?site))
      (str-cat (if-else ?crew "Their cores wait" "Threads wait there") " for the slowest " (counted (of ?loss count) "time") ", for " (each-time ?loss) " each."
         (if-else (eq ?place "") "" (str-cat " The work is mostly in " ?place "."))
         (if-else ?crew "" " tally/threads shows who waits."))
      (if (or ?crew (eq ?name "pthread_barrier_wait")) then "give the threads equal shares, or let them take pieces from a queue."
       else (if-else ?tasks "make more and smaller tasks."
          "give the threads equal shares: schedule(dynamic) or schedule(guided) on a loop, or more and smaller tasks."))
      (if ?tasks then ""
       else (str-cat "balance=" (if-else (and (at-one-site ?loss) (neq ?site "")) (of ?loss setting) threads)))
      "With the work spread evenly over the threads"))

(defrule threads-left-to-chance "This matters only if there is no finding."
   (declare (salience ?*tell*))
   (thread-loss (kind ~parked) (time ?time))
   =>
   (assert (left-to-chance (time ?time))))

(defrule parked-threads "No finding: the trace does not show whether they have cores to lose."
   (declare (salience (- ?*tell* 1)))
   (not (finding (cause thread-imbalance)))
   (least ? ?)
   (run (time ?run))
   ?loss <- (thread-loss (kind parked) (time ?time&:(> ?time (* (- 1 ?*healthy*) (+ ?run ?time)))) (site ?site))
   =>
   (assert (left-out)
      (note (order 1) (text (str-cat "Working threads also wait for each other on conditions, semaphores or futexes, for "
         (human-percent (ratio ?time (+ ?run ?time))) " of all threads' time"
         (if-else (and (neq ?site "") (> (of ?loss share) 0.5)) (str-cat ", mostly" (at ?site)) "")
         ". The other percentages leave that out. If each has a core of its own, it is lost: tally/threads shows who waits.")))))

(defrule serial-section
   (declare (salience ?*tell*))
   (least ? ?least)
   (not (threads-crowded))
   (teams (size ?size))
   ?loss <- (thread-loss (kind serial) (time ?time&:(>= ?time ?least)) (name ?name) (site ?site) (routine-place ?place))
   =>
   (report-threads ?loss serial-section
      (str-cat "is lost to serial work, "
         (if (neq ?place "") then (str-cat "in " ?place)
          else (if (neq ?name "") then (str-cat "in " (human-routine ?name) (at ?site))
          else (if-else (eq ?site "") "between calls" (str-cat "before " ?site)))))
      (str-cat "One thread computes there outside any parallel region, while the "
         (if-else (= ?size 2) "other is" (str-cat "other " (- ?size 1) " are")) " idle.")
      "put that work into a parallel region too, or run more ranks with fewer threads each."
      (str-cat "serial=" ?size) "With all serial work shared among the threads"))

(defrule thread-lock-contention
   (declare (salience ?*tell*))
   (least ? ?least)
   (not (threads-crowded))
   ?loss <- (thread-loss (kind lock) (time ?time&:(>= ?time ?least)) (name ?name) (site ?site))
   =>
   (report-threads ?loss lock-contention
      (str-cat "is lost to threads that queue for "
         (switch ?name (case "omp_critical" then "the critical section") (case "omp_atomic" then "the atomic update")
            (case "omp_ordered" then "the ordered section") (default "the lock"))
         (at ?site) (in-routine ?loss))
      (str-cat "They find it taken " (counted (of ?loss count) "time") ", and wait for " (each-time ?loss) " each.")
      "move work out of it, or give each thread its own copy of the data and combine the copies once, as a reduction does."
      (str-cat "skip=" (of ?loss setting)) "Without waiting there"))

(defrule small-regions
   (declare (salience ?*tell*))
   (least ? ?least)
   (not (threads-crowded))
   (teams (regions ?regions))
   (run (time ?all) (computing ?computing))
   ?loss <- (thread-loss (kind overhead) (time ?time&:(>= ?time ?least)) (name ?name)
               (count ?count&:(>= ?count ?*many*)))
   (test (< (ratio (of ?loss site-time) ?count) ?*region-cost*))
   =>
   (bind ?barrier (member$ ?name (create$ "omp_barrier" "omp_taskwait" "pthread_barrier_wait")))
   (report-threads ?loss small-regions
      (str-cat "is lost to " (if-else ?barrier "barriers with too little work between them" "parallel regions that are too small for their cost")
         (where-in ?loss))
      (str-cat (if-else ?barrier (str-cat "Threads meet there " (counted ?count "time"))
                                 (str-cat "The run has " (counted ?regions "parallel region")))
         ", and each" (if-else (or ?barrier (at-one-site ?loss)) "" " one there") " costs a thread " (each-time ?loss) " beside its work.")
      (if-else ?barrier "give each step more work: fuse the loops, or add nowait where the next does not depend on it."
         "put one region around the outer loop, or keep small cases serial with an if clause.")
      (str-cat "skip=" (of ?loss setting)) (if-else (at-one-site ?loss) "Without that cost" "Without that cost at this site alone")))

(defrule slow-regions "Other jobs delay regions too, so only a large share is a finding."
   (declare (salience ?*tell*))
   (least ? ?least)
   (run (time ?run))
   (not (threads-crowded))
   ?loss <- (thread-loss (kind overhead) (time ?time&:(> ?time (max ?least (* (- 1 ?*healthy*) ?run))))
               (name "omp_parallel"|"omp_idle"|"omp_join"))
   (test (and (not (crowded)) (>= (ratio (of ?loss site-time) (of ?loss count)) ?*region-cost*)))
   =>
   (report-half-sure ?loss
      (str-cat "is lost to parallel regions that are slow to start and end" (where-in ?loss))
      (str-cat "Each costs " (each-time ?loss) " beside its work. So its threads wait for a core, sleep between regions, "
         "or are started anew, as for a nested region.")
      "keep one team for the whole run, with OMP_PROC_BIND=true and OMP_WAIT_POLICY=active."
      (str-cat "skip=" (of ?loss setting)) "Without that cost"))

(defrule short-threads
   (declare (salience ?*tell*))
   (least ? ?least)
   (not (threads-crowded))
   (new-threads (count ?all))
   ?loss <- (thread-loss (kind starts) (time ?time&:(>= ?time ?least)) (count ?count&:(>= ?count ?*many*)))
   (test (< (ratio (of ?loss site-time) ?count) 200e-6))   ; a slower start has waited for a core
   =>
   (report-half-sure ?loss
      (str-cat "is lost to starting threads that have too little to do" (where-in ?loss))
      (str-cat "The run starts " (counted ?all "thread") ", and each costs its starter " (each-time ?loss) ".")
      "start them once and hand them their work, as a pool or OpenMP does."
      "skip=pthread_create" "Without those starts"))
