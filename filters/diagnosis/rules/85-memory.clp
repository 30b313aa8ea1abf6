;;; What a run takes and does not give back. It costs no time yet, so these findings have headlines of their own.

(deftemplate memory "The node whose memory grows fastest, or the largest on a host that ran out. Sizes are bytes."
   (slot killed)                     ; yes if it was stopped while it grew, with its host near the limit
   (slot node) (slot nodes)          ; the latter with all that grow a quarter as fast
   (slot size)                       ; its largest
   (slot per-step) (slot rate)       ; 0 without steps; a second
   (slot span)                       ; over which that was measured
   (slot routine (default "")) (slot routine-place (default ""))   ; that touches the new pages
   (slot host) (slot host-size) (slot host-rate)   ; of all its nodes
   (slot limit)                      ; 0 if unknown
   (slot whose))                     ; job or host

(deftemplate leak "A site that keeps making handles, and does not free them."
   (slot order) (slot kind) (slot name) (slot site) (slot nodes)
   (slot count)                      ; on the node with most
   (slot steps))                     ; over which it makes them, or 0

(defglobal ?*filling* = 10)          ; seconds for which a run without steps may just be filling its arrays

(deffunction limit-of (?memory)
   (if-else (eq (of ?memory whose) job) (str-cat "the job's limit of " (human-bytes (of ?memory limit)))
      (str-cat "the " (human-bytes (of ?memory limit)) " that the host had free")))

(deffunction pace-of (?memory)
   (if-else (> (of ?memory per-step) 0) (str-cat (human-bytes (of ?memory per-step)) " a step")
      (str-cat (human-bytes (of ?memory rate)) " a second")))

(deffunction roughly (?seconds)
   (if (>= ?seconds 172800) then (return (counted (round (/ ?seconds 86400)) "day")))
   (if (>= ?seconds 7200) then (return (counted (round (/ ?seconds 3600)) "hour")))
   (if-else (>= ?seconds 120) (counted (round (/ ?seconds 60)) "minute") (human-time ?seconds)))

(deffunction time-left (?memory)
   (bind ?room (- (of ?memory limit) (of ?memory host-size)))
   (if (or (<= ?room 0) (eq (of ?memory killed) yes)) then (return ""))
   (bind ?left (/ ?room (max 1 (of ?memory host-rate))))
   (str-cat (worded " At that rate, the nodes on its host would reach ") (limit-of ?memory) " after another "
      (roughly ?left)
      (if (> (of ?memory per-step) 0)
         then (str-cat ", or " (counted (round (/ (* ?left (of ?memory rate)) (of ?memory per-step))) "step")) else "")
      "."))

(defrule out-of-memory
   ?memory <- (memory (killed yes) (node ?node) (size ?size) (host ?host) (host-size ?all) (routine-place ?place))
   =>
   (assert (preface (order -1) (text (str-cat (worded "The run was most likely killed for want of memory. Its nodes")
      (if-else (eq ?host "") "" (str-cat " on " ?host)) " had come to " (human-bytes ?all) ", against "
      (limit-of ?memory) (worded ". Node ") ?node " had " (human-bytes ?size) " and was still growing"
      (if-else (eq ?place "") "" (str-cat ", in " ?place)) ".")))))

(defrule memory-growth
   (declare (salience ?*tell*))
   ?memory <- (memory (rate ?rate&:(> ?rate 0)) (node ?node) (nodes ?nodes) (size ?size) (killed ?killed)
                      (routine ?routine) (per-step ?per-step) (span ?span))
   (test (or (> ?per-step 0) (>= ?span ?*filling*) (eq ?killed yes)))
   =>
   (assert (finding (cause memory-growth) (time 0) (nodes ?nodes) (routine ?routine) (fatal ?killed)
      (tier (if-else (eq ?killed yes) 1 0))
      (headline (str-cat "Memory grows on " (who ?nodes) ", by " (if-else (several ?nodes) "up to " "") (pace-of ?memory)
         (routine-clause ?memory) "."))
      (detail (str-cat (worded "Node ") ?node " comes to " (human-bytes ?size) "." (time-left ?memory)))
      (advice (if-else (eq ?routine "") "look for what each step allocates and does not free. view/memory.svg shows the growth."
         "that routine touches the new pages: look for what it allocates, or is given to fill, and nobody frees.")))))

(deffunction way-to-free (?kind)
   (switch ?kind
      (case communicator then "MPI_Comm_free") (case type then "MPI_Type_free") (case window then "MPI_Win_free")
      (case file then "MPI_File_close") (default "MPI_Wait or MPI_Request_free")))

(defrule handle-leak
   (declare (salience ?*tell*))
   (leak (order 1) (nodes ?nodes) (site ?site))
   =>
   (bind ?sites "")
   (bind ?detail "")
   (bind ?calls "")
   (do-for-all-facts ((?leak leak)) TRUE
      (bind ?sites (str-cat ?sites (if-else (eq ?sites "") "" ", ") ?leak:kind "s" (at ?leak:site)))
      (bind ?detail (str-cat ?detail (if-else (eq ?detail "") "" " ") ?leak:name " leaves "
         (if-else (several ?leak:nodes) "up to " "") (human-count ?leak:count)
         (if-else (> ?leak:steps 0) (str-cat " in " (counted ?leak:steps "step")) "")
         " on " (if-else (several ?leak:nodes) "each of " "") (who ?leak:nodes) "."))
      (if (not (str-index (way-to-free ?leak:kind) ?calls)) then
         (bind ?calls (str-cat ?calls (if-else (eq ?calls "") "" "; ") (way-to-free ?leak:kind)))))
   (assert (finding (cause handle-leak) (time 0) (nodes ?nodes) (site ?site)
      (headline (str-cat "Handles are made again and again, and never freed: " ?sites "."))
      (detail (str-cat ?detail " MPI has only so many of each."))
      (advice (str-cat "make them once, before the loop, or free them (" ?calls "). tally/handles has all sites.")))))
