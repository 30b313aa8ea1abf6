;;; Pipelines and wavefronts.

(defrule stage-is-late "If its stages are equal, a pipeline waits only to fill and to drain."
   (declare (salience (- ?*explain* 2)))
   (pattern (name pipeline))
   ?place <- (place (cause none) (kind computing) (delay ?delay&:(> ?delay 0)))
   =>
   (modify ?place (cause (if-else (overloaded ?place) slow-stage pipeline-fill))))

(defrule behind-slow-stage "The stages after a slow one pass its delay on, and with other code they seem to cause it."
   (declare (salience (- ?*explain* 3)))
   ?slow <- (place (cause slow-stage) (lost ?most) (delay ?delay))
   (not (place (cause slow-stage) (lost ?more&:(> ?more ?most))))
   ?place <- (place (cause pipeline-fill) (lost ?lost&:(< 0 ?lost (* 0.5 ?delay))) (culprit-count 1) (peer-count 0))
   =>
   (modify ?place (lost 0))
   (modify ?slow (lost (+ ?most ?lost))))

(defrule tell-slow-stage
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause slow-stage) (culprits ?nodes))
   =>
   (report ?place ?nodes (str-cat "is lost to a slow stage of the pipeline, on " (who ?nodes) ", " (where ?place))
      (unevenness ?place)
      (worded "move some of that stage's work to its neighbours, or run the stage on several nodes.")
      "balance=all" "With equal stages"))

(defrule tell-pipeline-fill
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause pipeline-fill) (nodes ?nodes) (steps ?steps) (culprit-time ?time))
   =>
   (report ?place ?nodes (str-cat "is lost to filling and draining the pipeline, " (where ?place))
      (str-cat "The stages are equal, but the work comes in " (counted (max 1 ?steps) "piece") " of "
         (a-visit ?place ?time)
         ", so the last stages idle at the start and the first ones at the end.")
      "cut the work into more and smaller pieces, or start the next sweep before this one ends."
      (overlapped ?place) "With all stages busy at once"))
