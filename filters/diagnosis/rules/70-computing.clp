;;; Computing that holds nobody up, but is where the time goes.

(defrule system-time "Where other threads work too, the trace does not show which of them sets the pace."
   (declare (salience ?*tell*))
   (least ? ?least)
   (kernel (nodes ?nodes) (time ?time&:(>= ?time (* 2 ?least))) (computing ?computing) (threaded ?threaded)
      (routine ?faulting) (routine-place ?where) (faults ?faults))
   ?place <- (place (kind computing) (time ?most) (site ?site) (routine ?routine) (from ?from) (until ?until))
   (not (place (kind computing) (time ?more&:(> ?more ?most))))
   (not (system-time-told))          ; the finding itself may be retracted
   =>
   (assert (system-time-told) (finding (cause system-time) (time ?time) (nodes ?nodes) (site ?site) (from ?from) (until ?until)
      (routine (if-else (> ?faults 0) ?faulting ?routine))
      (says (str-cat "is lost to system time on " (who ?nodes) (if-else (> ?faults 0) (str-cat ", in " ?where) "")))
      (detail (str-cat "At least " (human-percent (ratio ?time ?computing))
         " of what looks like computing is spent in the kernel."
         (if-else (> ?faults 0) (str-cat " That routine makes " (counted ?faults "page fault") ".")
            (str-cat " Most computing is " (where ?place) "."))))
      (advice (if-else (> ?faults 0) "touch less memory for the first time: allocate less, or keep it and use it again."
         "count the system calls with `strace -c`. Look for small reads and writes, or memory allocated anew."))
      (whatif (if-else (eq ?threaded yes) "" (format nil "cpu%s=%.3f" (if-else (several ?nodes) "" (str-cat "@" ?nodes))
         (/ ?computing (max (- ?computing ?time) (* 0.001 ?computing))))))
      (premise "Without the system time"))))

(deffunction regions ()
   (length$ (find-all-facts ((?place place)) (and (eq ?place:kind computing) (neq ?place:name "")))))

(defrule hot-routine "It is no loss, so it is a finding only where there is no other, and it stands out among several."
   (declare (salience -10))
   (not (finding))
   (least ? ?)
   (run (time ?all) (monitoring ?probes&:(< ?probes (* 0.25 ?all))))   ; or it may be hot from its probes alone
   ?place <- (place (kind computing) (name ?name&~"") (time ?time&:(> ?time (* 0.6 ?all))) (nodes ?nodes) (site ?site))
   (test (>= (regions) 4))
   =>
   (assert (finding (cause hot-routine) (time ?time) (nodes ?nodes) (site ?site)
      (routine (if-else (and (eq ?name "omp_parallel") (sampled ?place)) (of ?place routine) ?name))
      (from (of ?place from))
      (until (of ?place until))
      (says (str-cat "is spent in one hot routine, " (sub-string 4 (str-length (where ?place)) (where ?place))))
      (detail (str-cat (if-else (= (of ?place count) 0) "" (str-cat "It runs " (counted (of ?place count) "time") ", for "
         (human-time (ratio ?time (of ?place count))) " each without what it calls. "))
         "Communication is not what limits this run."))
      (advice "tune that routine first. tally/calltree shows who calls it.")
      (whatif (faster ?place 2)) (premise "With it twice as fast"))))

(defrule sampled-hotspot
   (declare (salience -20))
   (run (unsampled ""))
   (hotspot (name ?name) (share ?share&:(>= ?share 0.2)) (place ?place))
   =>
   (assert (note (order 20) (text (str-cat "The hottest function is " (if-else (eq ?place "") ?name ?place) ", with "
      (human-percent ?share)
      (if-else (eq ?place "") " of the samples. tally/samples has the rest." " of the computing. profile has the rest."))))))

(defrule most-computing "Where nothing is lost, the way to a shorter run is through the computing."
   (declare (salience -20))
   (not (finding))
   (not (hotspot))
   (least ? ?)
   (run (time ?all&:(> ?all 0)) (computing ?computing) (off-cpu ?off))
   ?place <- (place (kind computing) (site ~"") (time ?most&:(> ?most (* 0.2 ?all))))
   (not (place (kind computing) (time ?more&:(> ?more ?most))))
   (not (note (order 20)))
   =>
   (assert (note (order 20) (text (str-cat "The largest share, " (human-percent (/ ?most ?all))
      (if (> (of ?place asleep) 0.5) then ", is sleeping "
       else (if-else (> ?off (- ?computing (* 0.5 ?most))) ", is mostly time off the processor, " ", is computing "))
      (where ?place) ".")))))
